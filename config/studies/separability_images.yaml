# Figure 8 of the separability paper. docs/separability.md describes each key.
mcr2:
  dataset: cifar10
  width: 64
  features: 128
  rank: 10
  epsilon_squared: 0.5
  training: {epochs: 500, batch_size: 1000, optimizer: sgd, learning_rate: 0.01, weight_decay: 5.0e-4, schedule: milestones, milestones: [200, 400]}
datasets: [fashion_mnist, cifar10]
per_class: 1000
activations: [relu, leaky_relu, elu, gelu, quadratic]
widths: [32, 64, 128, 256, 512, 1024, 2048, 4096]
ridges: [1.0e-4, 1.0e-3, 1.0e-2, 0.1, 1]

scales:
  smoke:
    mcr2: {dataset: toy_colour, width: 4, features: 16, rank: 2, training: {epochs: 2, batch_size: 50}}
    datasets: [toy_grey]
    per_class: 15
    activations: [relu, quadratic]
    widths: [8, 32]
    ridges: [0.01]
  demo: {mcr2: null, datasets: []}
  workstation:
    mcr2: {width: 16, training: {epochs: 3, batch_size: 250}}
    per_class: 250
    widths: [32, 64, 128, 256, 512, 1024]
    ridges: [0.01, 0.1]
