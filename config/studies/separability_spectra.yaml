# Figure 2 of the separability paper. docs/separability.md describes each key.
datasets: [mnist, fashion_mnist, cifar10]
per_class: 5000

scales:
  smoke: {datasets: [toy_grey], per_class: 20}
  demo: {datasets: [mnist_5k]}
