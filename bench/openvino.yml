# OpenVINO's C library. It needs a later protobuf than TensorFlow does, so it has an environment of its own.
channels:
  - conda-forge
dependencies:
  - libopenvino=2026.4
  - libopenvino-tensorflow-frontend
  - libopenvino-intel-cpu-plugin
