"""Models written as text, and fresh processes."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import libtfgo

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "examples/classify/model"
BAG = ROOT / "examples/classify/samples/bag.png"
PATIENCE = 120  # Seconds after which a test has hung.


def attr(name, value):
    return f'attr {{ key: "{name}" value {{ {value} }} }}'


def shape(*sizes):
    return "shape { " + " ".join(f"dim {{ size: {size} }}" for size in sizes) + " }"


def node(name, op, inputs="", *attrs):
    return (
        f'node {{ name: "{name}" op: "{op}" '
        + " ".join([*(f'input: "{each}"' for each in inputs.split()), *attrs])
        + " }"
    )


def placeholder(name, dtype, sizes="shape { unknown_rank: true }"):
    return node(name, "Placeholder", "", attr("dtype", f"type: {dtype}"), attr("shape", sizes))


def constant(name, values):
    return node(
        name, "Const", "", attr("dtype", "type: DT_FLOAT"), attr("value", f"tensor {{ dtype: DT_FLOAT {values} }}")
    )


def signature(name, inputs, outputs, more=""):
    def entries(side, tensors):
        return " ".join(
            f'{side} {{ key: "{key}" value {{ {info if "{" in info else f"name: {info!r}"} }} }}'
            for key, info in tensors.items()
        )

    sides = f"{entries('inputs', inputs)} {entries('outputs', outputs)}"
    return f'signature_def {{ key: "{name}" value {{ {sides} {more} }} }}'


FLOAT, FLOATS = attr("T", "type: DT_FLOAT"), "list { type: DT_FLOAT }"
NODES = [
    placeholder("x", "DT_FLOAT", shape(-1, 2)),
    placeholder("any", "DT_FLOAT"),
    placeholder("count", "DT_INT32"),
    placeholder("text", "DT_STRING"),
    placeholder("indices", "DT_INT64"),
    placeholder("sizes", "DT_INT64"),
    constant("two", "float_val: 2"),
    constant("table", "float_val: 7 tensor_shape { dim { size: 100000 } }"),
    node("scale", "PlaceholderWithDefault", "two", attr("dtype", "type: DT_FLOAT"), attr("shape", shape())),
    node("y", "Mul", "x scale", FLOAT),
    node("negated", "Neg", "any", FLOAT),
    node("same_count", "Identity", "count", attr("T", "type: DT_INT32")),
    node("same_text", "Identity", "text", attr("T", "type: DT_STRING")),
    node("queue", "FIFOQueueV2", "", attr("component_types", FLOATS)),
    node("take", "QueueDequeueV2", "queue", attr("component_types", FLOATS)),
    node("put", "QueueEnqueueV2", "queue any", attr("Tcomponents", FLOATS)),
]
SPARSE = (
    'coo_sparse { values_tensor_name: "any:0" indices_tensor_name: "indices:0" dense_shape_tensor_name: "sizes:0" }'
)
FIVE = 'defaults { key: "x" value { dtype: DT_FLOAT float_val: 5 } }'
SERVING = [
    signature("serving_default", {"x": "x:0", "scale": "scale:0"}, {"y": "y:0"}),
    signature("odd/names", {"a b:0": "count:0", "self": "text:0"}, {"1": "same_count:0", "class": "same_text"}),
    signature("negate", {"x": "any:0"}, {"y": "negated:0"}, FIVE),
    signature("sparse", {"s": SPARSE}, {"y": "negated:0"}),
    signature("table", {}, {"table": "table:0"}),
    signature("take", {}, {"value": "take:0"}),
    signature("put", {"value": "any:0"}, {"done": "put"}),
    signature("broken", {}, {"y": "absent:0"}),
]
GRAPHS = {("serve",): SERVING, ("a", "b"): SERVING[2:3], ("several",): SERVING[2:4], (): []}


def write_model(folder):
    folder.mkdir()
    meta_graphs = [
        f"meta_graphs {{ meta_info_def {{ {' '.join(f'tags: {tag!r}' for tag in tags)} }} "
        f"graph_def {{ {' '.join(NODES)} versions {{ producer: 1000 }} }} {' '.join(signatures)} }}"
        for tags, signatures in GRAPHS.items()
    ]
    (folder / "saved_model.pbtxt").write_text("\n".join(meta_graphs))
    return folder


def run_python(*arguments, cwd=None):
    """Returns what a fresh interpreter prints. It must succeed, and write nothing to stderr."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, env=environment, cwd=cwd)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def run_script(folder, text, *arguments):
    (folder / "script.py").write_text(textwrap.dedent(text))
    return run_python("script.py", *arguments, cwd=folder)


def memory_in_use():
    return float(re.search(r"^tfgo_memory_in_use_bytes (\S+)", libtfgo.metrics.text(), re.M)[1])
