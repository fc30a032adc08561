"""Times one run of a model through Python, as overhead.cpp does for C and C++."""

import sys
import time
import timeit

import numpy as np

import libtfgo

model = libtfgo.load(sys.argv[1], threads=1)
specs = model.signatures["serving_default"].inputs
inputs = {name: np.zeros([size or 1 for size in spec.shape or ()], np.float32) for name, spec in specs.items()}
least, end = 1.0, time.monotonic() + 2
while time.monotonic() < end:
    runs = 200 if least < 100e-6 else 1
    least = min(least, timeit.timeit(lambda: model(**inputs), number=runs) / runs)
print(f"{'Python':24} {least * 1e6:10.2f} µs")
