"""Finds the tensors of a graph by name."""

import ctypes
import difflib
from collections.abc import Iterator

from . import _dtypes, errors
from ._dtypes import DType
from ._library import buffer_of, c, c_string, call, new
from ._prototypes import Output
from ._wire import Shape


class Graph:
    def __init__(self) -> None:
        self._graph = new("TF_Graph")
        self.address = self._graph.address

    def add(self, graph_def: bytes) -> None:
        options, buffer = new("TF_ImportGraphDefOptions"), buffer_of(graph_def)
        c.TF_ImportGraphDefOptionsSetValidateColocationConstraints(options.address, False)
        call(c.TF_GraphImportGraphDef, self.address, buffer.address, options.address)

    def operations(self) -> Iterator[int]:
        position = ctypes.c_size_t()
        while operation := c.TF_GraphNextOperation(self.address, ctypes.byref(position)):
            yield operation

    def operation(self, name: str) -> int:
        found = c.TF_GraphOperationByName(self.address, c_string(name, "a name in the graph").split(b":")[0])
        if not found:
            similar = difflib.get_close_matches(name, [name_of(each) for each in self.operations()])
            raise errors.NotFoundError(
                f"the graph has no {name!r}" + (f"; similar names are {similar}" if similar else "")
            )
        return found

    def output(self, name: str) -> Output:
        """Takes "operation:index", or "operation" for the first output."""
        operation, index = self.operation(name), name.partition(":")[2] or "0"
        count = c.TF_OperationNumOutputs(operation)
        if not (index.isdecimal() and int(index) < count):
            raise errors.NotFoundError(f"the graph has no {name!r}: that operation has {count} outputs")
        return Output(operation, int(index))

    def dtype(self, name: str) -> DType:
        return _dtypes.of_code(c.TF_OperationOutputType(self.output(name)))

    def shape(self, name: str) -> Shape | None:
        output = self.output(name)
        rank = call(c.TF_GraphGetTensorNumDims, self.address, output)
        if rank < 0:
            return None
        sizes = (ctypes.c_int64 * rank)()
        call(c.TF_GraphGetTensorShape, self.address, output, sizes, rank)
        return tuple(None if size < 0 else size for size in sizes)


def name_of(operation: int) -> str:
    return c.TF_OperationName(operation).decode(errors="surrogateescape")


def type_of(operation: int) -> str:
    return c.TF_OperationOpType(operation).decode()


def is_last(operation: int) -> bool:
    """Whether an operation has outputs, and nothing follows it."""
    count = c.TF_OperationNumOutputs(operation)
    consumers = sum(c.TF_OperationOutputNumConsumers(Output(operation, i)) for i in range(count))
    return count > 0 and consumers + c.TF_OperationNumControlOutputs(operation) == 0
