"""What is measured. A case runs in a process of its own, on one workload, and gives one or more figures."""

from dataclasses import dataclass, field
from typing import TypeAlias

Attribute: TypeAlias = bool | str | list[int]


@dataclass(frozen=True)
class Kernel:
    op: str
    # By argument name, in the op's order. A tuple is the shape of random float32 values, a list an int32 constant.
    inputs: dict[str, tuple[int, ...] | list[int]]
    attributes: dict[str, Attribute] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    group: str
    workload: str
    title: str

    @property
    def name(self) -> str:
        return f"{self.group}/{self.workload}"


SAME: dict[str, Attribute] = {"strides": [1, 1, 1, 1], "padding": "SAME"}
KERNELS = {
    "scalar_add": Kernel("AddV2", {"x": (), "y": ()}),
    "matmul_1024": Kernel("MatMul", {"a": (1024, 1024), "b": (1024, 1024)}),
    "matmul_64": Kernel("MatMul", {"a": (64, 64), "b": (64, 64)}),
    "matmul_vector": Kernel("MatMul", {"a": (1, 1024), "b": (1024, 1024)}),
    "conv_3x3": Kernel("Conv2D", {"input": (1, 56, 56, 64), "filter": (3, 3, 64, 64)}, SAME),
    "depthwise": Kernel("DepthwiseConv2dNative", {"input": (1, 56, 56, 144), "filter": (3, 3, 144, 1)}, SAME),
    "tanh": Kernel("Tanh", {"x": (1024, 1024)}),
    "softmax": Kernel("Softmax", {"logits": (512, 1000)}),
    "transpose": Kernel("Transpose", {"x": (1024, 1024), "perm": [1, 0]}),
}

CASES = [
    Case("models", "mlp", "MLP"),
    Case("models", "lstm", "LSTM"),
    Case("models", "mobilenet_v2", "MobileNetV2"),
    Case("models", "efficientnet_b0", "EfficientNet-B0"),
    Case("models", "bert_small", "BERT-small"),
    Case("models", "resnet50", "ResNet-50"),
    Case("lengths", "minilm", "MiniLM"),
    Case("start", "scalar_add", "One op"),
    Case("start", "resnet50", "ResNet-50"),
    Case("kernels", "matmul_1024", "MatMul, 1024x1024 by 1024x1024"),
    Case("kernels", "matmul_64", "MatMul, 64x64 by 64x64"),
    Case("kernels", "matmul_vector", "MatMul, 1x1024 by 1024x1024"),
    Case("kernels", "conv_3x3", "Conv2D 3x3, 56x56x64 to 64"),
    Case("kernels", "depthwise", "Depthwise 3x3, 56x56x144"),
    Case("kernels", "tanh", "Tanh, 1024x1024"),
    Case("kernels", "softmax", "Softmax, 512x1000"),
    Case("kernels", "transpose", "Transpose, 1024x1024"),
    Case("server", "any_size", "Image classifier"),
]

OURS, REFERENCE, LITERT, OPENVINO = "libtfgo", "TensorFlow", "LiteRT", "OpenVINO"
PEERS = (REFERENCE, LITERT, OPENVINO)
# LiteRT has no single ops, and here it starts only with the whole of TensorFlow's Python package.
LITERT_GROUPS = ("models", "lengths", "server")
# In these groups the shapes of the inputs are not known in advance.
OPEN_SHAPE_GROUPS = ("lengths", "server")
# LiteRT hands even the smallest layers to its threads, so on these it may be faster with one.
SMALL_WORKLOADS = ("mlp", "lstm", "any_size")
