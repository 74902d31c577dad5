# The run that results/recorded/vision-paper holds: CIFAR-10 by the paper's own protocol, on a GPU.
# Its corruptions are regenerated. docs/verdicts.md says how to add the seeds that the record still lacks.
scale: paper
only: [vision]
studies:
  vision:
    seeds: [30, 31, 32]
    experiments:
      mnist: null
      fashion_mnist: null
      smallnorb: null
      cifar10: {released: null, models: [vgg16, gmu3_vgg16_rescaled, gmu3_vgg16]}
