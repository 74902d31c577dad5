# The GMU paper's Tables 3 and 13. docs/tabular.md describes each key.
datasets:
  [credit-g, anneal, kr-vs-kp, mfeat-factors, vehicle, kc1, phoneme, cnae-9, blood-transfusion, Australian, car,
   segment, jasmine, sylvine, adult, nomao, bank-marketing, jungle_chess, volkert, helena, connect-4, higgs,
   numerai28.6, walking-activity, ldpa, aloi, skin-segmentation]
models: [tabular_resnet, gmu_s, gmu_d]
training: {epochs: 200, batch_size: 200, learning_rate: 5.0e-4, schedule: step, half_life: 50, class_weights: true}
xgboost: {trees: 300, learning_rate: 0.1, max_depth: 6, subsample: 0.8, colsample_bytree: 0.8}

scales:
  smoke:
    datasets: [iris, wine]
    width: 16
    training: {epochs: 2}
    xgboost: {trees: 3}
  demo:
    datasets: [breast_cancer, digits, iris, wine]
    width: 128
    max_steps: 200
    training: {epochs: 100}
  workstation:
    datasets:
      [credit-g, anneal, kr-vs-kp, mfeat-factors, vehicle, kc1, phoneme, cnae-9, blood-transfusion, Australian, car,
       segment, jasmine, sylvine, adult, bank-marketing, jungle_chess, connect-4, skin-segmentation, walking-activity]
    width: 256
    max_steps: 3000
