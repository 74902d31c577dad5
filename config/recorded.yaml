# The run that results/recorded holds: `snakemake all --configfile config/recorded.yaml`.
# It is the workstation scale with no SVHN, and with a sample of CIFAR-10 in two studies.
scale: workstation
exclude: [svhn]
studies:
  vision:
    experiments: {cifar10: {dataset: cifar10_sample, training: {epochs: 20}}}
  separability_images:
    datasets: [fashion_mnist, cifar10_sample]
    mcr2: {dataset: cifar10_sample, training: {epochs: 40}}
  robust_layer:
    # Processors without bfloat16 instructions only imitate them, and slowly.
    experiments:
      cifar10: &single {training: {precision: float32}}
      mnist: *single
      fashion_mnist: *single
