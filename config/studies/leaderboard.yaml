# Your own first layers against ours: `snakemake leaderboard`. docs/leaderboard.md describes each key.
# Each of the `layers` in config.yaml joins these arms.
arms:
  convolution: {label: Convolution, layer: convolution, rival: true}
  gmu: {label: GMU, layer: gmu, rival: true}
  control: {label: Control, layer: normalized, rival: true}
  gain_control: {label: Gain control, layer: gain_control, rival: true}
  # Each dataset has one augmented convolution. On digits, this one was the best in the study `front_ends`.
  convolution_noise:
    label: Convolution with noise
    layer: convolution
    augmentation: {deviation: 0.3, contrast: 0.2}
    rival: true
  # On photographs, this one was the most robust in the study `design`.
  convolution_augmix:
    label: Augmented convolution
    layer: convolution
    flip: true
    augmix: true
    augmentation: {deviation: 0.06}
    rival: true
# The largest differences in accuracy that count as none.
margins: {clean: 0.01, corrupted: 0.02}
timing_rounds: 15
experiments:
  cifar10: &photographs
    dataset: cifar10
    layers: {convolution: vgg16, gmu: gmu3_vgg16, normalized: normalized_vgg16}
    suite: cifar
    # Speckle noise, Gaussian blur, spatter and saturation are kept for choosing a design, and so are not scored.
    corruptions:
      [brightness, contrast, defocus_blur, elastic_transform, fog, gaussian_noise, glass_blur, impulse_noise,
       jpeg_compression, motion_blur, pixelate, shot_noise, snow, zoom_blur]
    most_seeds: {convolution_noise: 0}
    training: &training {epochs: 30, batch_size: 128, learning_rate: 5.0e-3, schedule: one_cycle, precision: bfloat16}
  cifar100: {<<: *photographs, dataset: cifar100}
  imagenette:
    <<: *photographs
    dataset: imagenette
    layers: {convolution: vgg16_stride2}
    suite: imagenet
    spread_severities: true
    training: {<<: *training, epochs: 60, batch_size: 64}
  mnist: &grey
    dataset: mnist
    layers: {convolution: cnn, gmu: gmu_cnn}
    suite: mnist
    corruptions:
      [brightness, canny_edges, dotted_line, fog, glass_blur, impulse_noise, motion_blur, rotate, scale, shear,
       shot_noise, stripe, translate, zigzag]
    most_seeds: {convolution_augmix: 0}
    training: {epochs: 15, batch_size: 128, learning_rate: 5.0e-3, schedule: one_cycle, precision: bfloat16}
  fashion_mnist: {<<: *grey, dataset: fashion_mnist}

scales:
  smoke:
    timing_rounds: 1
    experiments:
      cifar10: null
      cifar100: null
      imagenette: null
      mnist:
        dataset: toy_grey
        corruptions: [fog, zigzag]
        width: 4
        train_rows: 20
        test_rows: 10
        training: {epochs: 1, precision: float32}
      fashion_mnist: null
  demo:
    pack_seconds: 40
    experiments:
      cifar10: null
      cifar100: null
      imagenette: null
      mnist: {dataset: mnist_5k, width: 16, training: {epochs: 6, batch_size: 100, precision: float32}}
      fashion_mnist: null
  workstation:
    experiments:
      cifar10: &narrow {width: 16, corrupted_rows: 5000, spread_severities: true, training: {epochs: 6}}
      cifar100: *narrow
      imagenette: {width: 16, corrupted_rows: 1500, training: {epochs: 12}}
      mnist: &short {width: 16, train_rows: 10000, test_rows: 1000, training: {epochs: 4}}
      fashion_mnist: *short
