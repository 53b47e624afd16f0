"""Networks and their influence functions. Only this package imports TensorFlow."""
