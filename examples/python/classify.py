"""Classifies images with a SavedModel, on several threads.

python examples/python/classify.py examples/classify/model examples/classify/samples/*.png
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import libtfgo

if len(sys.argv) < 3:
    sys.exit("usage: classify.py MODEL IMAGE...")
model = libtfgo.load(sys.argv[1])
print(model.signatures)


def describe(path: str) -> str:
    answer = model(file=Path(path).read_bytes())
    return f"{path}: {answer['label'].item().decode()} ({answer['probability']:.0%})"


with ThreadPoolExecutor() as pool:
    print(*pool.map(describe, sys.argv[2:]), sep="\n")
