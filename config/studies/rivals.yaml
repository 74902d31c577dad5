# GMU networks against tuned rivals. It runs only with `--config only=rivals`. docs/tabular.md describes each key.
datasets:
  [credit-g, anneal, kr-vs-kp, mfeat-factors, vehicle, kc1, phoneme, cnae-9, blood-transfusion, Australian, car,
   segment, jasmine, sylvine, adult, nomao, bank-marketing, jungle_chess, volkert, helena, connect-4, higgs,
   numerai28.6, walking-activity, ldpa, aloi, skin-segmentation]
models: [tabular_resnet, gmu_s, gmu_d, xgboost, catboost, tabm, tabnet, autogluon]
seconds: 3600
width: 512

scales:
  smoke: {datasets: [iris, wine], models: [tabular_resnet, gmu_s, xgboost], seconds: 0.2, width: 16}
  demo: {datasets: [breast_cancer, digits, iris, wine], models: [tabular_resnet, gmu_s, xgboost], seconds: 5, width: 128}
  # Seed 0 was the pilot.
  workstation:
    seeds: [20, 21, 22]
    datasets:
      [credit-g, anneal, kr-vs-kp, mfeat-factors, vehicle, kc1, phoneme, cnae-9, blood-transfusion, Australian, car,
       segment, jasmine, sylvine, adult, bank-marketing, jungle_chess, connect-4, skin-segmentation]
    seconds: 30
    width: 256
