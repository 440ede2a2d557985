"""The 12 features and the ONNX models that score them."""
