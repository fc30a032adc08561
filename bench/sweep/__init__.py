"""Times every op that can take a large input beside TensorFlow, to find the slow ones."""
