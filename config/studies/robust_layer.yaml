# gmulab's own first layer. docs/robust-layers.md describes each key.
arms:
  convolution: {label: Convolution, layer: convolution}
  gmu: {label: GMU, layer: gmu}
  gain_control: {label: Gain control, layer: gain_control}
  convolution_augmix: {label: "Convolution, AugMix", layer: convolution, augmix: true}
  gain_control_augmix: {label: "Gain control, AugMix", layer: gain_control, augmix: true}
experiments:
  cifar10:
    dataset: cifar10
    layers: {convolution: vgg16, gmu: gmu3_vgg16, gain_control: gain_control_vgg16}
    suite: cifar
    # The layer was chosen on speckle noise, Gaussian blur, spatter and saturation, so no experiment scores those.
    corruptions:
      [brightness, contrast, defocus_blur, elastic_transform, fog, gaussian_noise, glass_blur, impulse_noise,
       jpeg_compression, motion_blur, pixelate, shot_noise, snow, zoom_blur]
    training: {epochs: 30, batch_size: 128, learning_rate: 5.0e-3, schedule: one_cycle, precision: bfloat16}
  mnist: &grey
    dataset: mnist
    layers: {convolution: cnn, gmu: gmu_cnn, gain_control: gain_control_cnn}
    suite: mnist
    corruptions:
      [brightness, canny_edges, dotted_line, fog, glass_blur, impulse_noise, motion_blur, rotate, scale, shear,
       shot_noise, stripe, translate, zigzag]
    training: {epochs: 15, batch_size: 128, learning_rate: 5.0e-3, schedule: one_cycle, precision: bfloat16}
  fashion_mnist: {<<: *grey, dataset: fashion_mnist}

scales:
  smoke:
    seeds: 1
    experiments:
      cifar10:
        dataset: toy_colour
        corruptions: [contrast, fog]
        spread_severities: true
        width: 2
        train_rows: 20
        test_rows: 10
        training: {epochs: 1, precision: float32}
      mnist: null
      fashion_mnist: null
  demo:
    experiments: {cifar10: null, mnist: null, fashion_mnist: null}
  workstation:
    seeds: 5
    experiments:
      cifar10: {width: 16, corrupted_rows: 5000, spread_severities: true, most_seeds: {gmu: 3}, training: {epochs: 6}}
      mnist: &short
        width: 16
        train_rows: 10000
        test_rows: 1000
        most_seeds: {convolution_augmix: 0, gain_control_augmix: 0}
        training: {epochs: 4}
      fashion_mnist: *short
