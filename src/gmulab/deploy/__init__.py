"""Using the models that `gmulab compare` leaves behind: predicting new data, and exporting to ONNX."""
