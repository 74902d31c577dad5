# Whether the image verdicts depend on width and training length. docs/vision.md describes each key.
experiments:
  mnist: &grey
    dataset: mnist
    models: [cnn, gmu_cnn, normalized_cnn]
    suite: mnist
    widths: [16, 32]
    epochs: [5, 80]
    training: {epochs: 20, batch_size: 128, learning_rate: 5.0e-3, schedule: one_cycle, precision: bfloat16}
  fashion_mnist: {<<: *grey, dataset: fashion_mnist}
  cifar10:
    <<: *grey
    dataset: cifar10
    models: [vgg16, gmu3_vgg16, normalized_vgg16]
    suite: cifar
    spread_severities: true

scales:
  smoke:
    seeds: 1
    experiments:
      mnist:
        dataset: toy_grey
        models: [cnn, normalized_cnn]
        corruptions: [fog]
        width: 2
        widths: [4]
        epochs: []
        train_rows: 20
        test_rows: 10
        training: {epochs: 1, precision: float32}
      fashion_mnist: null
      cifar10: null
  demo:
    experiments: {mnist: null, fashion_mnist: null, cifar10: null}
  workstation:
    seeds: [20, 21, 22, 23, 24]
    experiments:
      mnist: &short {width: 16, widths: [8, 32], epochs: [2, 12], train_rows: 10000, test_rows: 1000, training: {epochs: 4}}
      fashion_mnist: *short
      cifar10: *short
