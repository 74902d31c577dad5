gmu_layer:
  label: GMU layer
  role: gmu
  builder: gmulab.models.synthetic_gmu:gmu_layer
  options: {order: 3, bias: false, activation: neglog}
  example: [10]
single_gmu:
  label: One GMU
  role: gmu
  builder: gmulab.models.synthetic_gmu:single_gmu
  options: {order: 3, bias: false}
  example: [10]
power_gmu:
  label: One GMU with powers
  role: gmu
  builder: gmulab.models.synthetic_gmu:single_gmu
  options: {order: 1, degree: 4, constant: true, bias: false}
  example: [100]
gmu_mlp:
  label: GMU-MLP
  role: gmu
  builder: gmulab.models.synthetic_gmu:gmu_mlp
  options: {order: 3, width: 512}
  example: [10]
mu_rbf:
  label: mu-RBF
  role: baseline
  builder: gmulab.models.synthetic_gmu:gmu_mlp
  options: {order: 0, width: 512}
  example: [10]
linear:
  label: Linear
  role: baseline
  builder: gmulab.models.synthetic:linear
  example: [10]
mlp:
  label: MLP
  role: baseline
  builder: gmulab.models.synthetic:mlp
  options: {width: 512}
  example: [10]
normalized_mlp:
  label: MLP (norm.)
  role: baseline
  builder: gmulab.models.synthetic:mlp
  options: {width: 512, standardize: true}
  example: [10]
quadratic_mlp:
  label: Quadratic
  role: baseline
  builder: gmulab.models.synthetic:quadratic_mlp
  options: {width: 512}
  example: [10]
resnet_1_1:
  label: R-[1,1]
  role: baseline
  builder: gmulab.models.synthetic:resnet
  options: {width: 512, groups: [1, 1]}
  example: [10]
resnet_2_1:
  label: R-[2,1]
  role: baseline
  builder: gmulab.models.synthetic:resnet
  options: {width: 512, groups: [2, 1]}
  example: [10]
resnet_2_2:
  label: R-[2,2]
  role: baseline
  builder: gmulab.models.synthetic:resnet
  options: {width: 512, groups: [2, 2]}
  example: [10]
normalized_resnet_1_1:
  label: R-[1,1] (norm.)
  role: baseline
  builder: gmulab.models.synthetic:resnet
  options: {width: 512, groups: [1, 1], standardize: true}
  example: [10]
