# What the GMU paper's Appendix D proposes and does not test. docs/vision.md describes each key.
groups:
  Convolutional networks: [depth_cnn, depth_normalized_first, depth_gmu_first, depth_gmu_second, depth_gmu_every]
  Attention: [dot_attention, euclidean_attention, subspace_attention]
experiment:
  dataset: fashion_mnist
  suite: mnist
  width: 16
  training: {epochs: 30, batch_size: 100, learning_rate: 0.01, schedule: cosine}
own:
  Attention: {width: 32, learning_rate: 0.003}

scales:
  smoke:
    seeds: 1
    experiment: {dataset: toy_grey, corruptions: [fog], width: 4, train_rows: 40, test_rows: 10, training: {epochs: 1}}
  demo:
    experiment: null
  workstation:
    seeds: 5
    experiment: {train_rows: 10000, test_rows: 2000, training: {epochs: 12}}
