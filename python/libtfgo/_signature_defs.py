"""Finds the signatures of a loaded model."""

from collections.abc import Iterator

from . import _dtypes, _graph, _host, _wire, errors
from ._convert import Array
from ._graph import Graph
from ._library import buffer_of, c, call
from ._session import Session
from ._signature import Signature, Signatures, TensorSpec

DEFAULT = "serving_default"

_INITIALIZER = "__saved_model_init_op"
_VARIABLES = {"Variable", "VariableV2", "VarHandleOp"}


def signatures_of(session: Session) -> Signatures:
    loaded = session.open()
    if loaded.signature_defs is None:
        return _of_frozen_graph(session, loaded.graph)
    return Signatures({
        name: _parse(session, loaded.graph, name, _wire.Message(definition))
        for name, definition in sorted(loaded.signature_defs.items())
        if name != _INITIALIZER
    })  # fmt: skip


def _tensors(key: str, info: _wire.Message) -> Iterator[tuple[str, str, _wire.Message | None]]:
    """Gives the key, the name and the description of each tensor in a TensorInfo."""
    if info.has(4):
        for field, part in enumerate(("values", "indices", "dense_shape"), 1):
            yield f"{key}.{part}", info.message(4).text(field), None
    elif info.has(5):
        for i, component in enumerate(info.message(5).messages(2)):
            yield from _tensors(f"{key}.{i}", component)
    else:
        yield key, info.text(1), info


def _spec(graph: Graph, name: str, info: _wire.Message | None, is_input: bool, has_default: bool = False) -> TensorSpec:
    stated = info.shape(3) if info else None
    try:
        dtype, shape = graph.dtype(name), graph.shape(name)
    except errors.NotFoundError:  # Calling this signature says so, and the others work.
        return TensorSpec(_dtypes.of_code(info.integer(2) if info else 0).public, stated, name)
    if is_input:  # Only the graph says what it accepts: old signatures were written by hand.
        return TensorSpec(
            dtype.public, shape, name, has_default or _graph.type_of(graph.operation(name)) == "PlaceholderWithDefault"
        )
    return TensorSpec(dtype.public, shape if stated is None else stated, name)


def _is_target(graph: Graph, name: str) -> bool:
    operation = c.TF_GraphOperationByName(graph.address, name.encode(errors="surrogateescape"))
    return bool(operation) and c.TF_OperationNumOutputs(operation) == 0


def _tensor_proto(serialized: memoryview) -> Array:
    buffer, tensor = buffer_of(bytes(serialized)), _host.allocate(_dtypes.FLOAT32, (0,), 0)
    call(c.TF_TensorFromProto, buffer.address, tensor.address)
    return _host.to_array(tensor)


def _parse(session: Session, graph: Graph, name: str, definition: _wire.Message) -> Signature:
    inputs, outputs = (
        [each for key, info in sorted(definition.map(field).items()) for each in _tensors(key, _wire.Message(info))]
        for field in (1, 2)
    )
    keys = {key for key, _, _ in inputs}
    defaults = {key: _tensor_proto(value) for key, value in definition.map(4).items() if key in keys}
    targets = tuple(tensor for _, tensor, _ in outputs if _is_target(graph, tensor))
    return Signature(
        session,
        name,
        {key: _spec(graph, tensor, info, True, key in defaults) for key, tensor, info in inputs},
        {key: _spec(graph, tensor, info, False) for key, tensor, info in outputs if tensor not in targets},
        targets,
        defaults,
    )


def _of_frozen_graph(session: Session, graph: Graph) -> Signatures:
    """Takes the placeholders for the inputs, and what nothing reads for the outputs."""
    inputs, outputs = {}, {}
    for operation in graph.operations():
        name, kind = _graph.name_of(operation), _graph.type_of(operation)
        if kind in _VARIABLES:  # The last operations of such a graph train and save.
            return Signatures()
        if kind in ("Placeholder", "PlaceholderWithDefault"):
            if not _graph.is_last(operation):
                inputs[name] = _spec(graph, f"{name}:0", None, True)
        elif kind != "Const" and _graph.is_last(operation):
            outputs[name] = _spec(graph, f"{name}:0", None, False)
    return Signatures({DEFAULT: Signature(session, DEFAULT, inputs, outputs, (), {})} if outputs else {})
