"""Finding people in pictures. The only package that imports ONNX Runtime."""
