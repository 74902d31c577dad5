# docs/synthetic.md describes every key.
rows:
  - {C: 20, N_total: 25, d: 10, sigma: 0.01, N_max: 3, test: same}
  - {C: 20, N_total: 25, d: 10, sigma: 0.01, N_max: 3, test: ood}
  - {C: 20, N_total: 25, d: 100, sigma: 0.1, N_max: 3, test: same}
  - {C: 20, N_total: 25, d: 100, sigma: 0.1, N_max: 3, test: ood}
  - {C: 20, N_total: 25, d: 100, sigma: 0.01, N_max: 3, test: same}
  - {C: 20, N_total: 25, d: 100, sigma: 0.01, N_max: 3, test: ood}
  - {C: 20, N_total: 25, d: 100, sigma: 0, N_max: 3, test: same}
  - {C: 20, N_total: 25, d: 100, sigma: 0, N_max: 3, test: ood}
  - {C: 20, N_total: 25, d: 500, sigma: 0.01, N_max: 3, test: same}
  - {C: 20, N_total: 25, d: 500, sigma: 0.01, N_max: 3, test: ood}
  - {C: 20, N_total: 25, d: 1000, sigma: 0.01, N_max: 3, test: same}
  - {C: 20, N_total: 25, d: 1000, sigma: 0.01, N_max: 3, test: ood}
  - {C: 20, N_total: 25, d: 1000, sigma: 0.01, N_max: 6, test: same}
  - {C: 20, N_total: 25, d: 1000, sigma: 0.01, N_max: 6, test: ood}
  - {C: 50, N_total: 10, d: 1000, sigma: 0.01, N_max: 3, test: ood}
models:
  [GMU(1), GMU(2), GMU(3), GMU(4), GMU(5), GMU(6), MLP, MLP (norm.), "R-[1,1]", "R-[1,1] (norm.)", Quadratic (norm.)]
class_pca: true
unit: {bias: false, activation: neglog}
training: {epochs: 100, batch_size: 100, schedule: cosine, search: [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]}

scales:
  smoke:
    rows:
      - {C: 4, N_total: 5, d: 10, sigma: 0.01, N_max: 3, test: same}
      - {C: 4, N_total: 5, d: 10, sigma: 0, N_max: 3, test: ood}
    models: [GMU(3), MLP, "R-[1,1] (norm.)"]
    width: 8
    train_size: 40
    validation_size: 40
    test_size: 100
    training: {epochs: 2, search: [0.003, 0.03]}
  demo:
    rows:
      - {C: 20, N_total: 25, d: 10, sigma: 0.01, N_max: 3, test: same}
      - {C: 20, N_total: 25, d: 10, sigma: 0.01, N_max: 3, test: ood}
      - {C: 20, N_total: 25, d: 100, sigma: 0.01, N_max: 3, test: same}
      - {C: 20, N_total: 25, d: 100, sigma: 0.01, N_max: 3, test: ood}
    models: [GMU(1), GMU(3), MLP, MLP (norm.), "R-[1,1]"]
    width: 128
    test_size: 1000
    training: {epochs: 20, search: [0.003, 0.03]}
  # Seeds 0 to 2 were the pilot.
  workstation:
    seeds: [10, 11, 12, 13, 14, 15]
    training: {search: [0.0003, 0.003, 0.03]}
