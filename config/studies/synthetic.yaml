# docs/synthetic.md describes every key. Each `unit` is Appendix F.1's.
experiments:
  [tree, polynomial, gaussian, fourier, subspace_distance, sparse_neural, polynomial_scaling, gaussian_scaling]

tree:
  rows:
    - {d: 10, branching: 2, train: G, test: G}
    - {d: 10, branching: 4, train: G, test: G}
    - {d: 50, branching: 4, train: G, test: G}
    - {d: 50, branching: 8, train: G, test: G}
    - {d: 100, branching: 8, train: G, test: G}
    - {d: 500, branching: 8, train: G, test: G}
    - {d: 500, branching: 8, train: GS, test: G}
    - {d: 500, branching: 8, train: G, test: GM1}
    - {d: 500, branching: 8, train: G, test: GM2}
    - {d: 500, branching: 8, train: MG, test: MGN}
    # Table 9 as printed, with a fresh coefficient on every edge.
    - {d: 500, branching: 8, train: G, test: GM1, alpha: per_edge}
    - {d: 500, branching: 8, train: G, test: GM2, alpha: per_edge}
    - {d: 500, branching: 8, train: MG, test: MGN, alpha: per_edge}
    # The reading that comes closest to the published accuracies.
    - {d: 500, branching: 8, train: G, test: GM1, alpha: uniform}
    - {d: 500, branching: 8, train: G, test: GM2, alpha: uniform}
  models:
    [GMU(0)-MLP, GMU(1)-MLP, GMU(2)-MLP, GMU(3)-MLP, GMU(4)-MLP, GMU(5)-MLP, GMU(6)-MLP, GMU(7)-MLP, GMU(8)-MLP,
     MLP, "R-[2,1]", "R-[2,2]", Quadratic]
  unit: {normalize: true, constant: true, activation: sqrt}
  standardize: true
  class_pca: true
  training: &training {epochs: 100, batch_size: 100, schedule: cosine, search: [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]}

polynomial:
  rows: [{setup: 1}, {setup: 2}, {setup: 3}]
  models: [GMU(0), GMU(1), GMU(2), GMU(3), GMU(0)-MLP, GMU(1)-MLP, GMU(2)-MLP, GMU(3)-MLP, Linear, MLP, Quadratic]
  class_pca: true
  train_size: 1000
  test_size: 3000
  training: *training

gaussian:
  rows:
    - {N_mu: 2, d: 10, sigma_mu: 0.01}
    - {N_mu: 10, d: 10, sigma_mu: 0.01}
    - {N_mu: 10, d: 10, sigma_mu: 0.1}
    - {N_mu: 2, d: 100, sigma_mu: 0.01}
    - {N_mu: 2, d: 100, sigma_mu: 0.1}
    - {N_mu: 10, d: 100, sigma_mu: 0.1}
    - {N_mu: 2, d: 500, sigma_mu: 0.1}
    - {N_mu: 2, d: 500, sigma_mu: 1}
    # A covariance for each class, and sigma_mu as a variance: the reading that was fitted to Table 12.
    - {N_mu: 2, d: 10, sigma_mu: 0.01, reading: fitted}
    - {N_mu: 10, d: 10, sigma_mu: 0.01, reading: fitted}
    - {N_mu: 10, d: 10, sigma_mu: 0.1, reading: fitted}
    - {N_mu: 2, d: 100, sigma_mu: 0.01, reading: fitted}
    - {N_mu: 2, d: 100, sigma_mu: 0.1, reading: fitted}
    - {N_mu: 10, d: 100, sigma_mu: 0.1, reading: fitted}
    - {N_mu: 2, d: 500, sigma_mu: 0.1, reading: fitted}
    - {N_mu: 2, d: 500, sigma_mu: 1, reading: fitted}
  models: [GMU(0)-MLP, GMU(1)-MLP, GMU(2)-MLP, GMU(3)-MLP, Linear, MLP, "R-[1,1]", "R-[2,1]", "R-[2,2]", Quadratic]
  # The claims here are about order 0, which is still improving after 100 epochs.
  training: {<<: *training, epochs: 500}
  converged_linear: true
  class_pca: true

fourier:
  rows: [{K: 2, d: 100}]
  models: [GMU-2D, GMU-3D, GMU-4D, GMU-5D, Perceptron, mu-RBF-512, MLP-256, MLP-512]
  train_sizes: [10, 20, 50, 100, 200, 500, 1000]
  # A lone unit needs larger steps than a wide network does.
  training: &lone_unit {<<: *training, search: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]}
  min_steps: 500

subspace_distance:
  rows: [{k: 3, d: 10}]
  models: [GMU-1, GMU-2, GMU-3, Perceptron, mu-RBF-512, MLP-256, MLP-512]
  unit: {bias: false}
  train_sizes: [50, 100, 200, 500, 1000, 2000]
  training: *lone_unit
  min_steps: 500

sparse_neural:
  rows: [{N_total: 2}, {N_total: 5}]
  unit: {activation: neglog}
  <<: &scaling
    models: [GMU(0)-MLP, GMU(1)-MLP, GMU(2)-MLP, GMU(3)-MLP, MLP, "R-[1,1]", "R-[2,1]", "R-[2,2]"]
    width: 256
    train_size: 1000
    train_sizes: [100, 200, 500, 1000, 2000, 5000]
    widths: [16, 32, 64, 128, 256, 512]
    training: *training
    min_steps: 500

polynomial_scaling: {<<: *scaling, rows: [{setup: 3, C: 2}, {setup: 3, C: 10}]}
gaussian_scaling:
  <<: *scaling
  rows: [{N_mu: 10, d: 100, sigma_mu: 0.5}, {N_mu: 10, d: 100, sigma_mu: 0.5, reading: fitted}]

scales:
  smoke:
    tree:
      rows:
        - {d: 12, branching: 2, train: GS, test: G}
        - {d: 12, branching: 2, train: MG, test: MGN}
        - {d: 12, branching: 2, train: MG, test: MGN, alpha: per_edge}
      <<: &tiny
        models: [GMU(0)-MLP, GMU(3)-MLP, MLP]
        width: 8
        train_size: 40
        validation_size: 40
        test_size: 100
        training: {epochs: 2, search: [0.03]}
        min_steps: 0
    polynomial: {<<: *tiny, rows: [{setup: 2, d: 5}], models: [GMU(1), GMU(3)-MLP, Linear]}
    gaussian: {<<: *tiny, rows: [{N_mu: 3, d: 5, sigma_mu: 1}], models: [GMU(3)-MLP, "R-[2,2]", Quadratic]}
    fourier: {<<: *tiny, train_sizes: [20, 40], models: [GMU-4D, mu-RBF]}
    subspace_distance: {<<: *tiny, train_sizes: [20, 40], models: [GMU-3, Perceptron]}
    sparse_neural: &tiny_scaling {<<: *tiny, train_sizes: [20, 40], widths: [4, 8], models: [GMU(1)-MLP, MLP]}
    polynomial_scaling: *tiny_scaling
    gaussian_scaling: {<<: *tiny_scaling, rows: [{N_mu: 10, d: 100, sigma_mu: 0.5, reading: fitted}]}
  demo:
    tree:
      rows:
        - {d: 100, branching: 8, train: G, test: G}
        - {d: 100, branching: 8, train: G, test: GM1}
        - {d: 100, branching: 8, train: G, test: GM2}
        - {d: 100, branching: 8, train: G, test: GM1, alpha: per_edge}
      models: [GMU(0)-MLP, GMU(1)-MLP, GMU(3)-MLP, MLP, "R-[2,1]"]
      width: 128
      test_size: 1000
      training: {epochs: 10, search: [0.0003, 0.003, 0.03]}
    polynomial:
      rows: [{setup: 1}, {setup: 3}]
      models: [GMU(3), GMU(0)-MLP, GMU(3)-MLP, Linear, MLP]
      <<: &small
        width: 64
        train_size: 500
        test_size: 1000
        training: {epochs: 12, search: [0.01, 0.1]}
        min_steps: 50
    gaussian:
      <<: *small
      rows: [{N_mu: 10, d: 10, sigma_mu: 0.1}, {N_mu: 2, d: 100, sigma_mu: 0.1}]
      models: [GMU(0)-MLP, GMU(3)-MLP, Linear, MLP]
    fourier: {<<: *small, models: [GMU-5D, Perceptron, MLP-256], train_sizes: [20, 100, 500]}
    subspace_distance: {<<: *small, models: [GMU-3, Perceptron, MLP-256], train_sizes: [50, 150, 500]}
    sparse_neural:
      rows: [{N_total: 5}]
      <<: &small_scaling
        <<: *small
        models: [GMU(0)-MLP, GMU(3)-MLP, MLP]
        train_sizes: [100, 500]
        widths: [8, 64]
    polynomial_scaling: {<<: *small_scaling, rows: [{setup: 3, C: 10}]}
    gaussian_scaling: {<<: *small_scaling, rows: [{N_mu: 10, d: 100, sigma_mu: 0.5}]}
  # Seeds 0 to 2 were the pilot. Each claim gets as many fresh ones as the pilot's spread called for.
  # Every rate is tried in full: GMUs start slowly, so a shorter trial picks worse rates for them than for an MLP.
  workstation:
    seeds: [10, 11, 12, 13, 14, 15, 16, 17]
    tree:
      width: 256
      training: {search: [0.0003, 0.003, 0.03]}
      most_seeds: &five {"*": 5}
    polynomial: &narrower
      width: 256
      training: &three_rates {search: [0.001, 0.01, 0.1]}
      most_seeds: *five
    gaussian: *narrower
    fourier:
      <<: &shorter
        training: {search: [0.003, 0.03, 0.3]}
        min_steps: 300
        max_steps: 1000
      most_seeds: {"*": 5, GMU-2D: 3, GMU-3D: 3}
    subspace_distance: {<<: *shorter, most_seeds: {GMU-1: 3, GMU-2: 3}}
    sparse_neural: &shorter_scaling
      <<: *shorter
      train_sizes: [100, 300, 1000, 3000]
      widths: [16, 64, 256]
      training: *three_rates
      most_seeds: {"*": 6}
    polynomial_scaling: {<<: *shorter_scaling, most_seeds: *five}
    gaussian_scaling: {<<: *shorter_scaling, most_seeds: *five}
