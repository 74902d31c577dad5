"""GMU networks against a ResNet and XGBoost on tables: the GMU paper's Tables 3 and 13."""
