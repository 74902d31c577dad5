# Figure 1, the lemmas and the illustrations of the separability paper. docs/separability.md describes each key.
seeds: 25
phase:
  rank: 10
  dimensions: [20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40]
  dimension: 40
  ranks: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
  widths: [40, 43, 46, 49, 52, 55, 58, 61, 64, 67, 70, 73, 76, 79, 82, 85, 88, 91, 94, 97]
thresholds:
  rank: 10
  dimensions: [30, 40, 80, 160, 400]
  dimensions_per_rank: 4
  ranks: [1, 2, 3, 4, 6, 8, 10, 14, 20]
  fit_from_rank: 4
lemmas:
  samples: 400000
  degrees: [1, 2, 4, 10, 64]
  # Principal angles, in degrees.
  angles: [[90, 90, 90, 90], [30, 30, 30, 30], [10, 90, 90, 90], [20, 40, 60, 80], [0.5, 90]]
guarantees:
  angles: [[30, 30], [10, 90], [2, 90], [0.5, 90]]
  ranks: [[1, 8], [2, 8], [4, 8], [8, 8]]
  classes: [2, 3, 5]
  rank: 2

scales:
  smoke:
    seeds: 2
    phase: {rank: 3, dimensions: [6, 8], dimension: 8, ranks: [2, 3, 4], widths: [4, 8, 12]}
    thresholds: {rank: 2, dimensions: [6, 8], ranks: [1, 2, 4], fit_from_rank: 2}
    lemmas: {samples: 1000}
    guarantees: {angles: [[30, 90]], ranks: [[1, 2]], classes: [3], rank: 1}
  demo:
    seeds: 6
    phase: {dimensions: [20, 24, 28, 32, 36, 40]}
    thresholds: {dimensions: [40, 160], ranks: [1, 2, 4, 6, 8, 10]}
    lemmas: {samples: 50000}
    guarantees: {angles: [[30, 30], [10, 90]], classes: [2, 3]}
  workstation:
    # Seeds 0 to 24 were the pilot, from which the claims' tests were fixed.
    seeds:
      [25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53,
       54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64]
