# The run that results/recorded holds: `snakemake all --configfile config/recorded.yaml`.
# It is the workstation scale with no SVHN, whole datasets in `vision`, and the paper's sample sizes in Figure 8.
scale: workstation
exclude: [svhn]
studies:
  vision:
    # Pilots used the seeds 0 to 4, and on CIFAR-10 also 10 to 14.
    experiments:
      mnist: &whole
        seeds: [10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
        width: 16
        train_rows: null
        test_rows: null
        training: &cycle {epochs: 3, batch_size: 128, learning_rate: 5.0e-3, schedule: one_cycle, precision: bfloat16}
      fashion_mnist: *whole
      cifar10:
        <<: *whole
        seeds: [15, 16, 17, 18, 19]
        # Chosen on 5,000 held-out training images, for a baseline above 0.84 without augmentation.
        width: 32
        models: [vgg16, gmu3_vgg16, normalized_vgg16]
        spread_severities: true
        adaptation: {rows: 2000}
        training: {<<: *cycle, epochs: 6}
  synthetic:
    # Earlier runs, which fixed the claims, used the seeds 0 to 17.
    tree: &fresh {seeds: [20, 21, 22, 23, 24]}
    polynomial: *fresh
    gaussian: *fresh
    sparse_neural: {seeds: [20, 21, 22, 23, 24, 25]}
    polynomial_scaling: *fresh
    gaussian_scaling: *fresh
  separability_images:
    # Pilots used the seeds 0 to 14.
    seeds: [20, 21, 22]
    per_class: 1000
    widths: [32, 64, 128, 256, 512, 1024, 2048, 4096]
    tuned_up_to: 1024
    mcr2:
      model: mcr2_cnn
      width: 24
      augment: false
      # The objective shares 128 features evenly among ten classes, so its best solution would fail a check at rank 10.
      rank: 13
      # On these features a probe takes minutes to converge at 1,024 units, and most of an hour beyond. The claim is about 256.
      widths: [32, 64, 128, 256, 512]
      training: {epochs: 20, batch_size: 1000, optimizer: adam, learning_rate: 3.0e-3, weight_decay: 0, schedule: one_cycle}
  robust_layer:
    # Processors without bfloat16 instructions only imitate them, and slowly.
    experiments:
      cifar10: &single {training: {precision: float32}}
      mnist: *single
      fashion_mnist: *single
  tabular:
    # The pilot used the seeds 0 to 2.
    seeds: [10, 11, 12]
  dropout:
    # The study `tabular` used the seeds 10 to 12, and its result was known when this one's claims were declared.
    seeds: [13, 14, 15]
  vision_scale:
    experiments:
      mnist: *single
      fashion_mnist: *single
      cifar10: *single
  # The official archives of CIFAR-100 and Imagenette could not be had where the record was made.
  leaderboard:
    seeds: [40, 41, 42, 43, 44]
    arms:
      convolution_noise: null
      gain_control: {rival: false}
      filters_only: {label: Gain control without noise, layer: gain_control, options: {noise: 0}, rival: true}
      # Gain control's noise is up to half of each part's contrast. This is half of the contrast of CIFAR's pixels.
      noise_only: {label: Convolution with equal noise, layer: convolution, augmentation: {deviation: 0.125}, rival: true}
      # The study `design` chose this recipe. Its augmentation is that of the arm convolution_augmix.
      recipe:
        label: Augmented gain control
        layer: gain_control
        options: {noise: 0}
        flip: true
        augmix: true
        augmentation: {deviation: 0.06}
    experiments:
      cifar100: {dataset: cifar100_copy}
      imagenette:
        dataset: imagenette_copy
        most_seeds:
          {convolution: 3, convolution_augmix: 3, gain_control: 3, recipe: 3, gmu: 0, control: 0, filters_only: 0, noise_only: 0}
      mnist: null
      fashion_mnist: null
  design:
    experiments: {imagenette: {dataset: imagenette_copy}}
