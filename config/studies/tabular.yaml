datasets: [breast_cancer, digits, iris, wine]
models: [tabular_resnet, gmu_s]
training: {epochs: 200, class_weights: true}

scales:
  smoke:
    datasets: [iris, wine]
    width: 16
    training: {epochs: 2}
  demo:
    width: 128
    training: {epochs: 60}
