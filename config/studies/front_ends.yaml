# Why a GMU first layer is robust, and what else does as well. docs/robust-layers.md describes each key.
arms:
  convolution: {label: Convolution, model: cnn, textured: true}
  gmu: {label: GMU, model: gmu_cnn, textured: true}
  gmu_no_dither: {label: "GMU, no dither", model: gmu_cnn, dither: 0}
  control: {label: Control, model: normalized_cnn, dither: 1.0e-4, textured: true}
  control_no_dither: {label: "Control, no dither", model: normalized_cnn, dither: 0, textured: true}
  control_dither_0.01: {label: "Control, dither 0.01", model: normalized_cnn, dither: 0.01}
  control_dither_0.1: {label: "Control, dither 0.1", model: normalized_cnn, dither: 0.1}
  control_pixel_dither: {label: "Control, dither for each pixel", model: pixel_dither_cnn}
  local_contrast: {label: Local contrast normalisation, model: local_contrast_cnn}
  centre_surround: {label: Centre-surround filter, model: centre_surround_cnn}
  low_pass: {label: Low-pass filter, model: low_pass_cnn}
  noise: {label: Training with noise, model: cnn, augmentation: {deviation: 0.3}}
  noise_and_contrast: {label: Training with noise and contrast, model: cnn, augmentation: {deviation: 0.3, contrast: 0.2}}
  augmix: {label: Training with AugMix, model: cnn, augmentation: augmix}
experiment:
  dataset: mnist
  suite: mnist
  width: 32
  training: {epochs: 15, batch_size: 100, learning_rate: 5.0e-3, schedule: cosine}

scales:
  smoke:
    seeds: 1
    experiment: {dataset: toy_grey, corruptions: [fog, zigzag], width: 2, train_rows: 20, test_rows: 10, training: {epochs: 1}}
  demo:
    experiment: null
  workstation:
    seeds: 6
    experiment: {width: 16, train_rows: 8000, test_rows: 1000, training: {epochs: 4}}
