tabular_resnet:
  label: ResNet
  role: baseline
  builder: gmulab.models.tabular:tabular_resnet
  example: [21]
gmu_s:
  label: GMU-S
  role: gmu
  builder: gmulab.models.tabular_gmu:gmu_resnet
  example: [21]
gmu_d:
  label: GMU-D
  role: gmu
  builder: gmulab.models.tabular_gmu:gmu_resnet
  options: {powers: true}
  example: [21]
# The baseline of the authors' code. Their GMU-S has dropout, and the paper says that both do.
tabular_resnet_no_dropout:
  label: ResNet, no dropout
  role: baseline
  builder: gmulab.models.tabular:tabular_resnet
  options: {dropout: 0.0}
  example: [21]
