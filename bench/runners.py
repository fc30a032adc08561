"""Ways to run a workload: a session, one eager op, and LiteRT. OpenVINO has a module of its own."""

import ctypes
from typing import Any, Protocol

from bench.capi import Library, Output, P, int64s
from bench.cases import Kernel
from bench.workload import Arrays, Workload


class Runner(Protocol):
    def bind(self, index: int, inputs: Arrays) -> None:
        """Hands over the inputs of the workload's request with that index."""

    def run(self) -> None:
        """Computes the results anew."""

    def results(self) -> Arrays:
        """Copies the results of the last run."""


class SessionRunner:
    def __init__(self, library: Library, workload: Workload) -> None:
        api, self.library, self.manifest = library.api, library, workload.manifest
        self.graph, tags = api.TF_NewGraph(), (ctypes.c_char_p * 1)(b"serve")
        self.session = library.checked(
            api.TF_LoadSessionFromSavedModel,
            api.TF_NewSessionOptions(),
            None,
            bytes(workload.saved_model),
            tags,
            1,
            self.graph,
            None,
        )
        feeds, fetches = self._find(self.manifest.inputs), self._find(self.manifest.outputs)
        self.fed, self.fetched = (P * len(feeds))(), (P * len(fetches))()
        inputs, outputs = (feeds, self.fed, len(feeds)), (fetches, self.fetched, len(fetches))
        self.arguments = (self.session, None, *inputs, *outputs, None, 0, None)

    def _find(self, tensors: dict[str, str]) -> ctypes.Array[Output]:
        found = (Output * len(tensors))()
        for position, tensor in enumerate(tensors.values()):
            name, index = tensor.rsplit(":", 1)
            found[position] = Output(self.library.api.TF_GraphOperationByName(self.graph, name.encode()), int(index))
        return found

    def _delete(self, tensors: ctypes.Array[P]) -> None:
        for tensor in filter(None, tensors):
            self.library.api.TF_DeleteTensor(tensor)

    def bind(self, index: int, inputs: Arrays) -> None:
        self._delete(self.fed)
        self.fed[:] = [self.library.new_tensor(inputs[name]) for name in self.manifest.inputs]

    def run(self) -> None:
        self._delete(self.fetched)
        self.library.checked(self.library.api.TF_SessionRun, *self.arguments)

    def results(self) -> Arrays:
        return {
            name: self.library.to_array(tensor)
            for name, tensor in zip(self.manifest.outputs, self.fetched, strict=True)
        }


class OpRunner:
    def __init__(self, library: Library, kernel: Kernel) -> None:
        self.library, self.kernel = library, kernel
        self.context = library.checked(library.api.TFE_NewContext, library.api.TFE_NewContextOptions())
        self.handles: list[int] = []
        self.result = P()

    def bind(self, index: int, inputs: Arrays) -> None:
        api = self.library.api
        while self.handles:
            api.TFE_DeleteTensorHandle(self.handles.pop())
        for name in self.kernel.inputs:
            tensor = self.library.new_tensor(inputs[name])
            self.handles.append(self.library.checked(api.TFE_NewTensorHandle, tensor))
            api.TF_DeleteTensor(tensor)

    def run(self) -> None:
        api, checked = self.library.api, self.library.checked
        if self.result:
            api.TFE_DeleteTensorHandle(self.result)
        op = checked(api.TFE_NewOp, self.context, self.kernel.op.encode())
        for handle in self.handles:
            checked(api.TFE_OpAddInput, op, handle)
        for name, value in self.kernel.attributes.items():
            if isinstance(value, bool):
                api.TFE_OpSetAttrBool(op, name.encode(), value)
            elif isinstance(value, str):
                api.TFE_OpSetAttrString(op, name.encode(), value.encode(), len(value))
            else:
                api.TFE_OpSetAttrIntList(op, name.encode(), int64s(value), len(value))
        checked(api.TFE_Execute, op, ctypes.byref(self.result), ctypes.byref(ctypes.c_int(1)))
        api.TFE_DeleteOp(op)

    def results(self) -> Arrays:
        tensor = self.library.checked(self.library.api.TFE_TensorHandleResolve, self.result)
        array = self.library.to_array(tensor)
        self.library.api.TF_DeleteTensor(tensor)
        return {"result": array}


class LiteRTRunner:
    def __init__(self, interpreter_class: Any, workload: Workload, threads: int) -> None:
        self.interpreter_class, self.workload, self.threads = interpreter_class, workload, threads
        self.file = ""

    def _load(self, file: str) -> None:
        self.file = file
        self.interpreter = self.interpreter_class(str(self.workload.folder / file), num_threads=self.threads)
        signature = self.interpreter.get_signature_runner()
        self.inputs = {name: details["index"] for name, details in signature.get_input_details().items()}
        self.outputs = {name: details["index"] for name, details in signature.get_output_details().items()}

    def bind(self, index: int, inputs: Arrays) -> None:
        if (file := self.workload.manifest.litert_files[index]) != self.file:
            self._load(file)
        for name, tensor in self.inputs.items():
            self.interpreter.resize_tensor_input(tensor, inputs[name].shape)
        self.interpreter.allocate_tensors()
        for name, tensor in self.inputs.items():
            self.interpreter.set_tensor(tensor, inputs[name])

    def run(self) -> None:
        self.interpreter.invoke()

    def results(self) -> Arrays:
        return {name: self.interpreter.get_tensor(tensor) for name, tensor in self.outputs.items()}
