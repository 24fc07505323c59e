"""Trained models as ONNX, TFLite and C, each run in its own runtime before it is handed over."""
