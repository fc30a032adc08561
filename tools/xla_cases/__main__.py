"""Writes the cases that the tests of the XLA ops run. It needs JAX 0.9 and TensorFlow 2.19.

Usage: python -m tools.xla_cases runtime/kernels/xla/xlatest/testdata/cases.pb
"""

import sys
from pathlib import Path

from . import cases, exported, instructions, written

for family in (exported, written, instructions):
    family.add_all()
Path(sys.argv[1]).write_bytes(cases.GRAPH.SerializeToString(deterministic=True))
