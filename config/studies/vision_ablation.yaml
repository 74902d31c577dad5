# Twelve first layers, and further orders. While the settings equal vision.yaml's, three of them share its runs.
experiment:
  dataset: mnist
  suite: mnist
  released: mnist_c
  training: {epochs: 200, batch_size: 200, learning_rate: 5.0e-4, schedule: step, half_life: 50}
# A 3x3 patch has nine values, so order 8 and the constant row would span every patch.
orders: [1, 2, 5, 7]

scales:
  smoke:
    seeds: 1
    orders: [1]
    experiment:
      dataset: toy_grey
      released: null
      corruptions: [brightness, fog]
      width: 4
      train_rows: 40
      test_rows: 10
      training: {epochs: 4, batch_size: 10, learning_rate: 0.02}
  demo:
    experiment: null
  # Smaller than the vision study's runs, since a GMU on raw patches trains five times slower than the others.
  workstation:
    orders: [1, 5]
    experiment:
      released: null
      width: 16
      train_rows: 10000
      test_rows: 2000
      training: {epochs: 4, batch_size: 100, learning_rate: 5.0e-3, schedule: cosine}
