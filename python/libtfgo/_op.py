"""Calls one eager op."""

import ctypes
import keyword
from collections import namedtuple
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from . import _dtypes, _interrupt, _scope, _wire, errors
from ._attributes import Attribute
from ._context import Context, choose_executor, default_context
from ._dtypes import DType
from ._inference import common_dtype
from ._library import c, c_string, call, call_for_bytes, error_in, new, pointers, this_thread
from ._tensor import Tensor, adopt, dtype_of, from_value


class _Argument(NamedTuple):
    name: str
    dtype: DType | None
    type_attribute: str
    length_attribute: str
    types_attribute: str
    is_list: bool

    @classmethod
    def parse(cls, definition: _wire.Message) -> "_Argument":
        dtype = _dtypes.BY_CODE.get(definition.integer(3))
        length, types = definition.text(5), definition.text(6)
        return cls(definition.text(1), dtype, definition.text(4), length, types, bool(length or types))


def _python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


class Op:
    """One of TensorFlow's ops. Inputs go by position or name, and attributes by name."""

    def __init__(self, name: str) -> None:
        self.__name__, self._c_name = name, c_string(name, "an op's name")
        graph = new("TF_Graph")
        definition = _wire.Message(call_for_bytes(c.TF_GraphGetOpDef, graph.address, self._c_name))
        self._inputs = [_Argument.parse(each) for each in definition.messages(2)]
        self._outputs = [_Argument.parse(each) for each in definition.messages(3)]
        self._attributes = {each.name: each for each in map(Attribute.parse, definition.messages(4))}
        self._stateful = bool(definition.integer(17))
        self._takes_lists = any(each.is_list for each in self._inputs)
        self._gives_lists = any(each.is_list for each in self._outputs)
        self._result: Any = None
        if len(self._outputs) > 1:
            fields = [_python_name(each.name) for each in self._outputs]
            self._result = namedtuple(name.lstrip("_"), fields, rename=True)  # type: ignore[misc]
        implied = {
            name for each in self._inputs for name in (each.type_attribute, each.length_attribute, each.types_attribute)
        }
        stated = [each for each in self._attributes.values() if each.name not in implied]
        self._required = [each.name for each in stated if each.required]
        self.__doc__ = self._usage(stated)

    def _usage(self, stated: list[Attribute]) -> str:
        attributes = [f"{_python_name(each.name)}: {each.type}{'' if each.required else ' = ...'}" for each in stated]
        inputs, outputs = (
            [_python_name(each.name) + ": list" * each.is_list for each in side]
            for side in (self._inputs, self._outputs)
        )
        parameters = [*inputs, "*", *attributes] if attributes else inputs
        return f"{self.__name__}({', '.join(parameters)}) -> {', '.join(outputs) or None}"

    def __repr__(self) -> str:
        return f"<libtfgo op {self.__doc__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickling must not need the library, which a fork may have lost.
        return partial, (_call_by_name, self.__name__)

    def _bind(self, positional: Sequence[Any], named: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Sorts a call's arguments into inputs and attributes."""
        if len(positional) > len(self._inputs):
            raise TypeError(f"{len(positional)} inputs are too many for {self.__doc__}")
        attributes = {name[:-1] if keyword.iskeyword(name[:-1]) else name: value for name, value in named.items()}
        inputs = list(positional)
        for argument in self._inputs[len(inputs) :]:
            if argument.name not in attributes:
                raise TypeError(f"the input {argument.name!r} is missing for {self.__doc__}")
            inputs.append(attributes.pop(argument.name))
        for name in attributes:
            if name not in self._attributes:
                twice = any(each.name == name for each in self._inputs)
                raise TypeError(f"{name!r} is {'given twice to' if twice else 'not an argument of'} {self.__doc__}")
        for name in self._required:
            if name not in attributes:
                raise TypeError(f"the attribute {name!r} is missing for {self.__doc__}")
        return inputs, attributes

    def _convert(self, inputs: Sequence[Any], attributes: dict[str, Any], context: Context, share: bool) -> list[Any]:
        """Returns a Tensor, or a list of them, for each input."""
        by_type: dict[str, list[Any]] = {}
        for argument, given in zip(self._inputs, inputs, strict=True):
            if argument.is_list and not isinstance(given, list | tuple):
                raise TypeError(
                    f"{self.__name__}: input {argument.name!r} must be a list, and is a {type(given).__name__}"
                )
            by_type.setdefault(argument.type_attribute, []).extend(given if argument.is_list else [given])

        def convert(value: Any, argument: _Argument, position: int) -> Tensor:
            if type(value) is Tensor:
                return value
            what, name = f"{self.__name__}: input {argument.name!r}", argument.type_attribute
            if name and name not in chosen:
                stated = attributes.get(name)
                chosen[name] = (
                    common_dtype(by_type[name], self._attributes[name], what)
                    if stated is None
                    else _dtypes.parse(stated)
                )
            listed = attributes.get(argument.types_attribute) or ()
            dtype = argument.dtype or chosen.get(name)
            dtype = dtype or (_dtypes.parse(listed[position]) if position < len(listed) else dtype_of(value, what))
            return from_value(value, dtype, context, share, what)

        chosen: dict[str, DType] = {}
        return [
            [convert(value, argument, i) for i, value in enumerate(given)]
            if argument.is_list
            else convert(given, argument, 0)
            for argument, given in zip(self._inputs, inputs, strict=True)
        ]

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        thread, scope = this_thread(), _scope.current()
        context, status = scope.context or default_context(), thread.status
        inputs: Sequence[Any] = positional
        if named or self._required or len(inputs) != len(self._inputs):
            inputs, named = self._bind(inputs, named)
        deferred = scope.executor is not None or context._connected
        for each in inputs:
            if type(each) is not Tensor or self._takes_lists:
                # The caller may change an array once the call returns, so an op that may keep it gets a copy.
                inputs = self._convert(inputs, named, context, not (self._stateful or deferred))
                break
        if thread.scope_key is not scope.key:
            choose_executor(thread, scope, context)
        watcher = thread.watcher or _interrupt.watcher_of(thread)
        manager = scope.manager or watcher.manager

        op = c.TFE_NewOp(context._context.address, self._c_name, status)
        if not op:
            raise error_in(status)
        try:
            self._fill(op, inputs, named, scope.device)
            c.TFE_OpSetCancellationManager(op, manager.address, status)
            lengths = self._output_lengths(op) if self._gives_lists else None
            count = ctypes.c_int(len(self._outputs) if lengths is None else sum(lengths))
            handles = (ctypes.c_void_p * count.value)()
            try:
                watcher.run(manager, c.TFE_Execute, (op, handles, ctypes.byref(count), status))
            finally:
                results = [adopt(handle, context, manager if deferred else None) for handle in handles if handle]
            if c.TF_GetCode(status):
                raise error_in(status)
        finally:
            c.TFE_DeleteOp(op)
        return self._shape_results(results, lengths)

    def _fill(self, op: int, inputs: Sequence[Any], attributes: dict[str, Any], device: bytes) -> None:
        if device:
            call(c.TFE_OpSetDevice, op, device)
        for name, value in attributes.items():
            attribute = self._attributes[name]
            if value is not None or attribute.type == "shape":
                attribute.set(op, self.__name__, value)
        for each in inputs:
            if type(each) is Tensor:
                c.TFE_OpAddInput(op, each.address, None)  # It cannot fail for a live handle.
            else:
                call(c.TFE_OpAddInputList, op, pointers(each), len(each))

    def _output_lengths(self, op: int) -> list[int]:
        try:
            return [call(c.TFE_OpGetOutputLength, op, each.name.encode()) for each in self._outputs]
        except errors.Error as error:
            raise type(error)(f"{self.__name__}: {error}") from None

    def _shape_results(self, results: list[Tensor], lengths: list[int] | None) -> Any:
        outputs: list[Any] = results
        if lengths is not None:
            rest = iter(results)
            outputs = [
                [next(rest) for _ in range(length)] if each.is_list else next(rest)
                for each, length in zip(self._outputs, lengths, strict=True)
            ]
        if self._result:
            return self._result(*outputs)
        return outputs[0] if outputs else None


def _call_by_name(name: str, /, *positional: Any, **named: Any) -> Any:
    return Op(name)(*positional, **named)
