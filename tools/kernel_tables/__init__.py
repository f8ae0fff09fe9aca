"""Makes the tables of ONNX ops from the runtimes themselves."""
