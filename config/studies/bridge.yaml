# Random features against GMUs, which is in neither paper. docs/separability.md describes each key.
subspaces:
  union: {dimension: 64, rank: 4, classes: 4, per_class: 2000}
  ranks: [2, 4, 8, 16, 24]
  classes: [2, 4, 8, 16, 32]
  noises: [0, 0.05, 0.1, 0.15]
  targets: [0.9, 0.98]
  random_widths: [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536]
  ridges: [1.0e-8, 1.0e-5, 1.0e-3, 1.0e-2]
  trained_widths: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48]
  training: {epochs: 30, batch_size: 200, schedule: cosine, search: [0.003, 0.01, 0.03, 0.1]}
images:
  datasets: [mnist, fashion_mnist]
  per_class: 4500
  targets: [0.8, 0.85, 0.9, 0.95]
  random_widths: [8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048]
  ridges: [1.0e-4, 1.0e-3, 1.0e-2, 0.1]
  order: 4
  trained_widths: [2, 3, 4, 6, 10, 20, 40, 80]
  initialised_widths: [10, 40]
  svd_orders: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48]
  training: {epochs: 30, batch_size: 200, schedule: cosine, search: [0.001, 0.003, 0.01, 0.03]}

scales:
  smoke:
    subspaces:
      union: {dimension: 12, rank: 2, classes: 2, per_class: 40}
      ranks: [2, 3]
      classes: [2, 3]
      noises: [0, 0.1]
      random_widths: [4, 16]
      ridges: [1.0e-3]
      trained_widths: [2]
      training: {epochs: 4, batch_size: 40, learning_rate: 0.1, search: []}
    images:
      datasets: [toy_grey]
      per_class: 5
      random_widths: [4, 16]
      ridges: [1.0e-3]
      trained_widths: [10]
      initialised_widths: [10]
      svd_orders: [1, 2]
      training: {epochs: 2, batch_size: 25, search: [0.003, 0.03]}
  demo:
    subspaces:
      union: {dimension: 32, classes: 2, per_class: 300}
      ranks: [2, 4, 8]
      classes: [2, 4]
      noises: [0, 0.1]
      random_widths: [2, 4, 8, 16, 32, 64, 128]
      ridges: [1.0e-6, 1.0e-2]
      trained_widths: [1, 2]
      training: {epochs: 10, batch_size: 100, learning_rate: 0.1, search: []}
    images:
      datasets: [mnist_5k]
      per_class: 200
      targets: [0.8, 0.9]
      random_widths: [32, 64, 128, 256]
      ridges: [3.0e-3]
      trained_widths: [10]
      initialised_widths: [10]
      svd_orders: [1, 2, 4, 8, 16]
      training: {epochs: 6, batch_size: 100, learning_rate: 0.02, search: []}
  workstation:
    subspaces:
      union: {per_class: 1000}
      ranks: [2, 4, 8, 16]
      classes: [2, 4, 8, 16]
      noises: [0, 0.1, 0.15]
      random_widths: [4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512]
      ridges: [1.0e-7, 1.0e-3]
      trained_widths: [1, 2, 4, 8]
      training: {epochs: 12, search: [0.03, 0.1]}
    images:
      per_class: 500
      random_widths: [32, 64, 128, 256, 512, 1024]
      ridges: [1.0e-3, 1.0e-2]
      trained_widths: [4, 10, 40]
      training: {epochs: 8, search: [0.003, 0.02]}
