"""TensorRT, a backend that runtimes host."""
