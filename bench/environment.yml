# The reference: TensorFlow's C library, and its Python package, which makes the models and holds LiteRT.
# Transformers builds its TensorFlow models with Keras 2, which is tf-keras.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - tensorflow-cpu=2.19.1
  - keras=3.15
  - libtensorflow=2.19.1
  - tf-keras=2.19
  - transformers=4.57
