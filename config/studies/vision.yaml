# The GMU paper's Tables 4 to 8. docs/vision.md describes each key.
experiments:
  mnist:
    dataset: mnist
    models: [cnn, gmu_cnn, normalized_cnn]
    suite: mnist
    released: mnist_c
    training: &adam {epochs: 200, batch_size: 200, learning_rate: 5.0e-4, schedule: step, half_life: 50}
  fashion_mnist:
    dataset: fashion_mnist
    models: [cnn, gmu_cnn, normalized_cnn]
    suite: mnist
    training: *adam
  smallnorb:
    dataset: smallnorb
    models: [norb_cnn, gmu1_norb_cnn, gmu1_degree2_norb_cnn, gmu3_norb_cnn, normalized_norb_cnn]
    released: cluttered_norb
    crop: 64
    adaptation: null
    training: {epochs: 300, batch_size: 100, learning_rate: 5.0e-4, schedule: constant}
  cifar10:
    dataset: cifar10
    # The rescaled networks are the authors'. gmu3_vgg16 differs from the baseline and the control in its unit alone.
    models: [vgg16, gmu3_vgg16_rescaled, gmu8_vgg16_rescaled, gmu3_vgg16, normalized_vgg16]
    suite: cifar
    released: cifar10_c
    training: *adam

scales:
  smoke:
    experiments:
      mnist:
        <<: &tiny {width: 2, train_rows: 40, test_rows: 10, released: null, training: {epochs: 1, batch_size: 20}}
        dataset: toy_grey
        width: 4
        training: {epochs: 4, batch_size: 10, learning_rate: 0.02}
      fashion_mnist: {<<: *tiny, dataset: toy_grey_other, corruptions: [fog, zigzag]}
      smallnorb: {<<: *tiny, dataset: toy_stereo, crop: 40}
      cifar10: {<<: *tiny, dataset: toy_colour, corruptions: [contrast, fog]}
  demo:
    experiments:
      mnist:
        dataset: mnist_5k
        released: null
        width: 16
        training: {epochs: 8, batch_size: 100, learning_rate: 5.0e-3, schedule: cosine}
      fashion_mnist: null
      smallnorb: null
      cifar10: null
  workstation:
    seeds: 5
    experiments:
      mnist: &short
        released: null
        width: 32
        train_rows: 10000
        test_rows: 2000
        training: {epochs: 6, batch_size: 100, learning_rate: 5.0e-3, schedule: cosine}
      fashion_mnist: *short
      smallnorb: null
      cifar10:
        released: null
        width: 16
        train_rows: 10000
        test_rows: 300
        training: {epochs: 6, batch_size: 100, learning_rate: 2.0e-3, schedule: cosine}
