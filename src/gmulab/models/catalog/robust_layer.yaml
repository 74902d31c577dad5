# The study `robust_layer`: the baselines, with gmulab's own first layer.
gain_control_cnn:
  label: Gain-control CNN
  builder: gmulab.models.cnn:cnn
  options: {unit: gain_control}
  example: [1, 28, 28]
gain_control_vgg16:
  label: Gain-control VGG-16
  builder: gmulab.models.vgg:vgg16
  options: {unit: gain_control}
  example: [3, 32, 32]
