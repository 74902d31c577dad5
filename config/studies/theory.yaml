# docs/synthetic.md describes every key.
variation:
  dimensions: [10, 12, 15, 20, 25, 30, 40, 50]
  orders: [0, 2, 4, 6, 8]
  intrinsic_dimension: 10
  pairs: 100000
posteriors:
  sampling: {classes: 3, d: 5, latents: 2, sigma: 0.5, spread: 2}
  train_sizes: [100, 300, 1000, 3000, 10000, 30000, 100000]
  test_size: 10000
  iterations: 200

scales:
  smoke:
    variation: {dimensions: [10, 20], orders: [0, 4], pairs: 200}
    posteriors: {train_sizes: [50, 100], test_size: 100, iterations: 3}
  demo:
    variation: {pairs: 3000}
    posteriors: {train_sizes: [100, 1000, 10000], test_size: 2000, iterations: 50}
  workstation:
    # Seeds 0 to 2 were the pilot, from which the claims' tests were fixed.
    seeds: [3, 4, 5, 6, 7, 8, 9, 10]
