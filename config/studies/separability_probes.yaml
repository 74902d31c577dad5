# Figures 5, 6 and 7 of the separability paper. docs/separability.md describes each key.
seeds: 10
figure5:
  union: {dimension: 128, rank: 4, classes: 2, per_class: 5000}
  ranks: [4, 8, 16, 32, 64]
  classes: [2, 4, 8, 16, 32]
  activations: [relu, quadratic]
  widths: [8, 16, 32, 64, 128, 256, 512, 1024]
  reach: 0.999
  until_separated: true
figure6:
  union: {dimension: 16, rank: 4, classes: 2, per_class: 5000}
  width: 128
  training: {epochs: 100, batch_size: 128, optimizer: sgd, learning_rate: 0.1, weight_decay: 1.0e-4, schedule: cosine, final_rate: 1.0e-3}
figure7:
  union: {dimension: 32, rank: 4, classes: 3, per_class: 5000}
  activations: [relu, leaky_relu, elu, gelu, quadratic]
  widths: [8, 16, 32, 64, 128, 256]
  ridges: [1.0e-7, 1.0e-5, 1.0e-3]
  reach: 0.999

scales:
  smoke:
    seeds: 2
    figure5: {union: {dimension: 16, rank: 2, per_class: 40}, ranks: [2, 4], classes: [2, 3], widths: [4, 16]}
    figure6: {union: {per_class: 40}, width: 16, training: {epochs: 2}}
    figure7: {union: {per_class: 40}, widths: [8, 32], ridges: [1.0e-3]}
  demo:
    seeds: 5
    figure5: null
    figure6: null
    figure7: {union: {per_class: 500}, widths: [8, 16, 32, 64], ridges: [1.0e-6]}
  workstation:
    # Seeds 0 to 4 were the pilot, from which the claims' tests were fixed.
    seeds: [5, 6, 7, 8, 9, 10, 11, 12, 13, 14]
    # 32 classes would take over three core-hours, so only the paper scale has them.
    figure5: {classes: [2, 4, 8, 16], union: {per_class: 2500}}
    figure6: {training: {epochs: 30}}
