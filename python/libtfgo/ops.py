"""TensorFlow's ops, under the names and with the arguments that `tf.raw_ops` has.

    ops.MatMul(a, b, transpose_b=True)
    getattr(ops, name)(*inputs)

An op gives a Tensor, a list of them, a named tuple of several outputs, or None. `dir(ops)` lists those that can run.
"""

import difflib as _difflib

from . import _library, _op, _wire
from . import errors as _errors


def __getattr__(name: str) -> _op.Op:
    # Tools probe modules for lower-case names, and that must not start the library.
    if name.removeprefix("_")[:1].isupper():
        try:
            return globals().setdefault(name, _op.Op(name))
        except _errors.NotFoundError:
            similar = _difflib.get_close_matches(name, __dir__())
    else:
        similar = [name.title().replace("_", "")] if name[:1].islower() else []
    raise AttributeError(f"there is no op named {name!r}" + (f"; try {' or '.join(similar)}" if similar else ""))


def __dir__() -> list[str]:
    kernels = _library.Owned(_library.call(_library.c.TF_GetAllRegisteredKernels), _library.c.TF_DeleteBuffer)
    return sorted({kernel.text(1) for kernel in _wire.Message(_library.contents_of(kernels)).messages(1)})
