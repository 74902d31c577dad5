# Each family has a baseline, its GMU networks, and a control: a convolution on normalised, dithered patches.
# Options that a builder does not name, such as order, normalize or dither, go to the first layer.

# MNIST and Fashion-MNIST. The last is the authors' variant, which also differs from the baseline in its pooling.
cnn:
  label: CNN
  role: baseline
  builder: gmulab.models.cnn:cnn
  example: [1, 28, 28]
gmu_cnn:
  label: GMU-CNN
  role: gmu
  builder: gmulab.models.cnn:cnn
  options: {unit: gmu, order: 3}
  example: [1, 28, 28]
normalized_cnn:
  label: Control
  role: control
  builder: gmulab.models.cnn:cnn
  options: {unit: normalized}
  example: [1, 28, 28]
gmu_cnn_average_pooling:
  label: GMU-CNN, average pooling
  role: gmu
  builder: gmulab.models.cnn:cnn
  options: {unit: gmu, order: 3, pooling: average}
  example: [1, 28, 28]

# CIFAR-10. The authors' networks rescale the GMU's output. The others keep the baseline's batch norm after it.
vgg16:
  label: VGG-16
  role: baseline
  builder: gmulab.models.vgg:vgg16
  example: [3, 32, 32]
gmu3_vgg16_rescaled:
  label: Authors' GMU(3)-VGG
  role: gmu
  builder: gmulab.models.rescaled_vgg:rescaled_vgg16
  options: {unit: gmu, order: 3, dither: 1.0e-5}
  example: [3, 32, 32]
gmu8_vgg16_rescaled:
  label: Authors' GMU(8)-VGG
  role: gmu
  builder: gmulab.models.rescaled_vgg:rescaled_vgg16
  options: {unit: gmu, order: 8, dither: 1.0e-5}
  example: [3, 32, 32]
gmu3_vgg16:
  label: GMU(3)-VGG, batch norm
  role: gmu
  builder: gmulab.models.vgg:vgg16
  options: {unit: gmu, order: 3, dither: 1.0e-5}
  example: [3, 32, 32]
gmu8_vgg16:
  label: GMU(8)-VGG, batch norm
  role: gmu
  builder: gmulab.models.vgg:vgg16
  options: {unit: gmu, order: 8, dither: 1.0e-5}
  example: [3, 32, 32]
normalized_vgg16:
  label: Control
  role: control
  builder: gmulab.models.vgg:vgg16
  options: {unit: normalized, dither: 1.0e-5}
  example: [3, 32, 32]

# smallNORB. The GMU variants are the paper's 1S-1D, 2D-1S and 3S-1D.
norb_cnn:
  label: CNN
  role: baseline
  builder: gmulab.models.cnn:norb_cnn
  example: [2, 64, 64]
gmu1_norb_cnn:
  label: GMU(1)-CNN
  role: gmu
  builder: gmulab.models.cnn:norb_cnn
  options: {unit: gmu, order: 1, dither: 1.0e-5}
  example: [2, 64, 64]
gmu1_degree2_norb_cnn:
  label: GMU(1)-CNN, degree 2
  role: gmu
  builder: gmulab.models.cnn:norb_cnn
  options: {unit: gmu, order: 1, degree: 2, dither: 1.0e-5}
  example: [2, 64, 64]
gmu3_norb_cnn:
  label: GMU(3)-CNN
  role: gmu
  builder: gmulab.models.cnn:norb_cnn
  options: {unit: gmu, order: 3, dither: 1.0e-5}
  example: [2, 64, 64]
normalized_norb_cnn:
  label: Control
  role: control
  builder: gmulab.models.cnn:norb_cnn
  options: {unit: normalized, dither: 1.0e-5}
  example: [2, 64, 64]

# SVHN. The last is the authors' variant, whose feature maps are four times the baseline's.
resnet18:
  label: ResNet-18
  role: baseline
  builder: gmulab.models.resnet:resnet
  options: {depth: 18}
  example: [3, 32, 32]
gmu_resnet18:
  label: GMU-ResNet-18
  role: gmu
  builder: gmulab.models.resnet:resnet
  options: {depth: 18, unit: gmu, order: 3}
  example: [3, 32, 32]
normalized_resnet18:
  label: Control
  role: control
  builder: gmulab.models.resnet:resnet
  options: {depth: 18, unit: normalized}
  example: [3, 32, 32]
gmu_resnet18_stride1:
  label: GMU-ResNet-18, stride 1
  role: gmu
  builder: gmulab.models.resnet:resnet
  options: {depth: 18, unit: gmu, order: 3, stride: 1}
  example: [3, 32, 32]

# Timed on ImageNet's shape, never trained.
resnet50:
  label: ResNet-50
  role: baseline
  builder: gmulab.models.resnet:resnet
  options: {depth: 50}
  example: [3, 32, 32]
gmu_resnet50:
  label: GMU-ResNet-50
  role: gmu
  builder: gmulab.models.resnet:resnet
  options: {depth: 50, unit: gmu, order: 3}
  example: [3, 32, 32]
normalized_resnet50:
  label: Control
  role: control
  builder: gmulab.models.resnet:resnet
  options: {depth: 50, unit: normalized}
  example: [3, 32, 32]
