# What `gmulab compare` runs: several models on repeated splits of one dataset. docs/your-data.md describes each key.
dataset: wine
seeds: 10
tables:
  models: [tabular_resnet, gmu_s, gmu_d]
  width: 128
  training: {epochs: 200, batch_size: 128, learning_rate: 3.0e-3, schedule: one_cycle, class_weights: true}
  max_steps: 4000
  xgboost: {trees: 1000}
images:
  width: 32
  backbone: timm/convnext_tiny.in12k_ft_in1k
  training: {epochs: 15, batch_size: 100, learning_rate: 5.0e-3, schedule: cosine, class_weights: true}

scales:
  smoke:
    seeds: 2
    epochs: 2
    tables: {width: 16, xgboost: {trees: 3}}
    images: {width: 2, backbone: null, corruptions: [brightness, fog]}
