# Is GMU-S's lead on tables due to dropout, which the baseline of the authors' code lacks?
# The keys are those of tabular.yaml. With the same settings and seeds, the two studies share their runs.
datasets:
  [credit-g, anneal, kr-vs-kp, mfeat-factors, vehicle, kc1, phoneme, cnae-9, blood-transfusion, Australian, car,
   segment, jasmine, sylvine, adult, nomao, bank-marketing, jungle_chess, volkert, helena, connect-4, higgs,
   numerai28.6, walking-activity, ldpa, aloi, skin-segmentation]
models: [tabular_resnet_no_dropout, tabular_resnet, gmu_s]
training: {epochs: 200, batch_size: 200, learning_rate: 5.0e-4, schedule: step, half_life: 50, class_weights: true}
xgboost: null

scales:
  smoke:
    datasets: [iris, wine]
    width: 16
    training: {epochs: 2}
  demo:
    datasets: [breast_cancer, digits, iris, wine]
    width: 128
    max_steps: 200
    training: {epochs: 100}
  workstation:
    datasets:
      [credit-g, anneal, kr-vs-kp, mfeat-factors, vehicle, kc1, phoneme, cnae-9, blood-transfusion, Australian, car,
       segment, jasmine, sylvine, adult, bank-marketing, jungle_chess, connect-4, skin-segmentation]
    width: 256
    max_steps: 3000
