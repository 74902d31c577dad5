# Figure 6 of the separability paper probes these two while they train.
gaussian_relu_mlp:
  label: ReLU MLP
  role: baseline
  builder: gmulab.models.subspace:gaussian_mlp
  options: {quadratic: false}
  example: [16]
gaussian_quadratic_mlp:
  label: Quadratic MLP
  role: baseline
  builder: gmulab.models.subspace:gaussian_mlp
  options: {quadratic: true}
  example: [16]

# Figure 8a. It returns features, not class scores.
mcr2_resnet18:
  label: MCR² encoder
  role: baseline
  builder: gmulab.models.mcr2:mcr2_resnet18
  example: [3, 32, 32]
  outputs: 128
mcr2_cnn:
  label: Small MCR² encoder
  role: baseline
  builder: gmulab.models.mcr2:mcr2_cnn
  example: [3, 32, 32]
  outputs: 128

# The bridge's trained GMUs.
subspace_gmu:
  label: Trained GMUs
  role: gmu
  builder: gmulab.models.subspace_gmu:subspace_gmu
  example: [32]
