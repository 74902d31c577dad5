# Tables 14 to 16. The networks are always at the paper's size, and need no data.
# `tables` lists the rows of Table 14 to time (default: all 27). A batch of 0 leaves a row of Table 15 out.
rounds: 25
table_batch: 200
image_batches: {MNIST: 200, Fashion-MNIST: 200, CIFAR-10: 200, smallNORB: 100, ImageNet (ResNet-50): 1}

scales:
  smoke:
    rounds: 1
    tables: [blood, car]
    table_batch: 2
    image_batches: {MNIST: 2, Fashion-MNIST: 0, CIFAR-10: 0, smallNORB: 0, ImageNet (ResNet-50): 0}
  demo:
    rounds: 3
    image_batches: {MNIST: 50, Fashion-MNIST: 50, CIFAR-10: 8, smallNORB: 8, ImageNet (ResNet-50): 0}
  workstation:
    rounds: 11
    image_batches: {CIFAR-10: 64}
