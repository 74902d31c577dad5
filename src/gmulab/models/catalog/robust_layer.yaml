# The study `robust_layer`: the baselines, with gmulab's own first layer.
gain_control_cnn:
  label: Gain-control CNN
  builder: gmulab.models.cnn:cnn
  options: {unit: gain_control}
  example: [1, 28, 28]
# For images of 128 pixels or more. As in a ResNet, the first layer halves their size.
vgg16_stride2:
  label: VGG-16 with a stride of 2
  builder: gmulab.models.vgg:vgg16
  options: {stride: 2}
  example: [3, 128, 128]
gain_control_vgg16:
  label: Gain-control VGG-16
  builder: gmulab.models.vgg:vgg16
  options: {unit: gain_control}
  example: [3, 32, 32]
