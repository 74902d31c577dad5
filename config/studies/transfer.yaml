# The GMU paper's Table 2. While the MNIST settings equal those in vision.yaml, the two studies share their runs.
domains:
  svhn:
    dataset: svhn
    models: [resnet18, gmu_resnet18, normalized_resnet18]
    augmentation: {rotation: 30, shift: 0.1}
    training:
      {epochs: 200, batch_size: 50, optimizer: sgd, learning_rate: 0.1, weight_decay: 5.0e-4, schedule: cosine,
       final_rate: 1.0e-4}
  mnist:
    dataset: mnist
    models: [cnn, gmu_cnn, normalized_cnn]
    training: {epochs: 200, batch_size: 200, learning_rate: 5.0e-4, schedule: step, half_life: 50}

scales:
  smoke:
    domains:
      svhn:
        <<: &tiny {width: 2, train_rows: 40, test_rows: 10, training: {epochs: 1, batch_size: 20}}
        dataset: toy_colour
        models: [cnn, gmu_cnn, normalized_cnn]
      mnist: {<<: *tiny, dataset: toy_grey, width: 4, training: {epochs: 4, batch_size: 10, learning_rate: 0.02}}
  demo:
    domains: {svhn: null, mnist: null}
  workstation:
    domains:
      svhn: {train_rows: 8000, test_rows: 2000, training: {epochs: 4, learning_rate: 0.03}}
      mnist:
        width: 32
        train_rows: 10000
        test_rows: 2000
        training: {epochs: 6, batch_size: 100, learning_rate: 5.0e-3, schedule: cosine}
