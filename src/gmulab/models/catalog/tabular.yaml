tabular_resnet:
  label: ResNet
  role: baseline
  builder: gmulab.models.tabular:tabular_resnet
  example: [21]
gmu_s:
  label: GMU-S
  role: gmu
  builder: gmulab.models.tabular:gmu_resnet
  example: [21]
gmu_d:
  label: GMU-D
  role: gmu
  builder: gmulab.models.tabular:gmu_resnet
  options: {powers: true}
  example: [21]
