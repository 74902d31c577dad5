# The candidates from which the leaderboard's augmentations, and gain control's scale, were chosen.
# Run it with `snakemake design --config scale=workstation`. docs/robust-layers.md describes it.
#
# On CIFAR-10, the convolution and gain control get as many candidates as each other. Each keeps the one with the best
# corrupted accuracy, among those whose clean accuracy is at most 0.01 below the plain convolution's. If a layer has no
# such candidate, it keeps the one with the best mean of its clean and its corrupted accuracy.
# On Imagenette, gain control keeps the scale with the best mean of its clean and its corrupted accuracy.
seeds: [100]
experiments:
  cifar10:
    dataset: cifar10
    held_out: 5000
    layers: {convolution: vgg16}
    width: 16
    suite: cifar
    corruptions: &validation [gaussian_blur, saturate, spatter, speckle_noise]
    spread_severities: true
    training: &training {epochs: 6, batch_size: 128, learning_rate: 5.0e-3, schedule: one_cycle, precision: bfloat16}
    arms:
      convolution: {label: Convolution, layer: convolution}
      convolution_augmix: &augmix {label: "Convolution, flips, AugMix", layer: convolution, flip: true, augmentation: augmix}
      convolution_mild: &mild
        label: Convolution, flips, mild damage
        layer: convolution
        flip: true
        augmentation: {blur: 0.025, contrast: 0.4, deviation: 0.06}
      convolution_half: &half
        label: Convolution, flips, damage to half
        layer: convolution
        flip: true
        augmentation: {blur: 0.04, contrast: 0.3, deviation: 0.12, share: 0.5}
      convolution_strong: &strong
        label: Convolution, flips, strong damage
        layer: convolution
        flip: true
        augmentation: {blur: 0.04, contrast: 0.3, deviation: 0.12}
      convolution_flip: &flip {label: "Convolution, flips", layer: convolution, flip: true}
      convolution_noise: {label: "Convolution, flips, noise", layer: convolution, flip: true, augmentation: {deviation: 0.06}}
      convolution_both: &both
        label: Convolution, flips, AugMix, noise
        layer: convolution
        flip: true
        augmix: true
        augmentation: {deviation: 0.06}
      gain_control: {label: Gain control, layer: gain_control}
      gain_control_augmix: {<<: *augmix, label: "Gain control, flips, AugMix", layer: gain_control}
      gain_control_mild: {<<: *mild, label: "Gain control, flips, mild damage", layer: gain_control}
      gain_control_half: {<<: *half, label: "Gain control, flips, damage to half", layer: gain_control}
      gain_control_strong: {<<: *strong, label: "Gain control, flips, strong damage", layer: gain_control}
      gain_control_flip: {<<: *flip, label: "Gain control, flips", layer: gain_control}
      gain_control_quiet:
        <<: *augmix
        label: Gain control with half its noise, flips, AugMix
        layer: gain_control
        options: {noise: 0.25}
      gain_control_both:
        <<: *both
        label: Gain control without its noise, flips, AugMix, noise
        layer: gain_control
        options: {noise: 0}
  imagenette:
    dataset: imagenette
    held_out: 1500
    layers: {convolution: vgg16_stride2}
    width: 16
    suite: imagenet
    corruptions: *validation
    spread_severities: true
    training: {<<: *training, epochs: 12, batch_size: 64}
    arms:
      convolution: {label: Convolution, layer: convolution}
      scale_1: {label: "Gain control, scale 1", layer: gain_control, options: {scale: 1}}
      scale_2: {label: "Gain control, scale 2", layer: gain_control, options: {scale: 2}}
      scale_4: {label: "Gain control, scale 4", layer: gain_control, options: {scale: 4}}

scales:
  smoke:
    experiments:
      cifar10: {dataset: toy_colour, held_out: 10, train_rows: 20, width: 2, training: {epochs: 1, precision: float32}}
      imagenette: null
  demo:
    experiments: {cifar10: null, imagenette: null}
