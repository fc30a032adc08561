"""The C functions that the package calls, each as "result:parameters"."""

import ctypes


class Buffer(ctypes.Structure):
    """A TF_Buffer."""

    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t), ("deallocator", ctypes.c_void_p))


class ModelOptions(ctypes.Structure):
    """A TF_ModelOptions."""

    _fields_ = (
        ("tags", ctypes.POINTER(ctypes.c_char_p)), ("num_tags", ctypes.c_int), ("threads", ctypes.c_int),
        ("precision", ctypes.c_char_p), ("reserved", ctypes.c_uint64 * 4),
    )  # fmt: skip


class ModelSpec(ctypes.Structure):
    """A TF_ModelSpec."""

    _fields_ = (
        ("name", ctypes.c_void_p), ("tensor_name", ctypes.c_char_p), ("dtype", ctypes.c_int),
        ("num_dims", ctypes.c_int), ("dims", ctypes.POINTER(ctypes.c_int64)), ("optional", ctypes.c_bool),
    )  # fmt: skip


C_TYPES: dict[str, type | None] = {
    "v": None,
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
    "b": ctypes.c_bool,
    "i": ctypes.c_int,
    "q": ctypes.c_int64,
    "z": ctypes.c_size_t,
    "d": ctypes.c_double,
    "B": Buffer,
}

# These return at once, and keep the GIL: getting it back from a busy thread would take milliseconds.
QUICK = {
    "TF_NewStatus": "p:",
    "TF_DeleteStatus": "v:p",
    "TF_GetCode": "i:p",
    "TF_Message": "s:p",
    "TF_NewBuffer": "p:",
    "TF_DeleteBuffer": "v:p",
    "TF_OpIsStateful": "i:pp",
    "TF_GetAllRegisteredKernels": "p:p",
    # Tensors.
    "TF_AllocateTensor": "p:ipiz",
    "TF_DeleteTensor": "v:p",
    "TF_TensorType": "i:p",
    "TF_NumDims": "i:p",
    "TF_Dim": "q:pi",
    "TF_TensorData": "p:p",
    "TF_TensorMaybeMove": "p:p",
    "TF_StringGetDataPointer": "p:p",
    "TF_StringGetSize": "z:p",
    # Graphs and models.
    "TF_NewGraph": "p:",
    "TF_GraphGetOpDef": "v:pppp",
    "TF_ModelSignatures": "p:ppp",
    "TF_ModelInputs": "p:pppp",
    "TF_ModelOutputs": "p:pppp",
    "TF_ModelVariables": "p:ppp",
    "TF_ModelGraphTensor": "p:ppp",
    # Custom ops and checkpoints.
    "TF_GetOpList": "B:p",
    "TF_DeleteLibraryHandle": "v:p",
    "TF_CheckpointReaderSize": "i:p",
    "TF_CheckpointReaderGetVariable": "s:pi",
    "TF_CheckpointReaderGetVariableDataType": "i:pp",
    "TF_CheckpointReaderGetVariableNumDims": "i:pp",
    "TF_CheckpointReaderGetVariableShape": "v:pppip",
    "TF_DeleteCheckpointReader": "v:p",
    # Eager execution.
    "TFE_NewContextOptions": "p:",
    "TFE_DeleteContextOptions": "v:p",
    "TFE_ContextOptionsSetConfig": "v:ppzp",
    "TFE_NewContext": "p:pp",
    "TFE_ContextListDevices": "p:pp",
    "TF_DeviceListCount": "i:p",
    "TF_DeviceListName": "s:pip",
    "TF_DeleteDeviceList": "v:p",
    "TFE_NewTensorHandle": "p:pp",
    "TFE_NewTensorHandleFromScalar": "p:ipzp",
    "TFE_HandleFromDLPack": "p:ppp",
    "TFE_DeleteTensorHandle": "v:p",
    "TFE_TensorHandleDataType": "i:p",
    "TFE_TensorHandleBackingDeviceName": "s:pp",
    "TFE_NewOp": "p:ppp",
    "TFE_DeleteOp": "v:p",
    "TFE_OpSetDevice": "v:ppp",
    "TFE_OpAddInput": "v:ppp",
    "TFE_OpAddInputList": "v:ppip",
    "TFE_OpSetAttrValueProto": "v:pppzp",
    "TFE_OpSetAttrTensor": "v:pppp",
    "TFE_OpGetOutputLength": "i:ppp",
    "TFE_OpSetCancellationManager": "v:ppp",
    "TFE_NewExecutor": "p:bbi",
    "TFE_DeleteExecutor": "v:p",
    "TFE_ExecutorClearError": "v:p",
    "TFE_ContextSetExecutorForThread": "v:pp",
    "TFE_NewCancellationManager": "p:",
    "TFE_CancellationManagerIsCancelled": "b:p",
    "TF_ServerTarget": "s:p",
    # Metrics and profiles.
    "TFE_MonitoringCounterCellIncrementBy": "v:pq",
    "TFE_MonitoringCounterCellValue": "q:p",
    "TFE_MonitoringIntGaugeCellSet": "v:pq",
    "TFE_MonitoringIntGaugeCellValue": "q:p",
    "TFE_MonitoringBoolGaugeCellSet": "v:pb",
    "TFE_MonitoringBoolGaugeCellValue": "b:p",
    "TFE_MonitoringStringGaugeCellSet": "v:pp",
    "TFE_MonitoringStringGaugeCellValue": "v:pp",
    "TFE_MonitoringSamplerCellAdd": "v:pd",
    "TFE_MonitoringSamplerCellValue": "v:pp",
    "TFE_MonitoringNewExponentialBuckets": "p:ddi",
    "TFE_MonitoringDeleteBuckets": "v:p",
    "TF_MetricsServerPort": "i:p",
    "TFE_NewProfiler": "p:",
    "TFE_ProfilerIsOk": "b:p",
    "TFE_DeleteProfiler": "v:p",
    # XLA.
    "TF_NewLocalServiceOptions": "p:",
    "TF_DeleteLocalServiceOptions": "v:p",
    "TF_LocalServiceOptionsSetDeviceCount": "v:pi",
    "TF_LocalServiceOptionsSetNumberOfReplicas": "v:pi",
    "TF_LocalServiceOptionsSetIntraOpParallelismThreads": "v:pi",
    "TF_LocalServiceOptionsSetMemoryLimit": "v:pq",
    "TF_NewLocalService": "p:pp",
    "TF_LocalServiceGetMemoryStats": "v:pipp",
    "TF_NewXlaBuildOptions": "p:",
    "TF_DeleteXlaBuildOptions": "v:p",
    "TF_XlaBuildOptionsSetNumReplicas": "v:pi",
    "TF_XlaExecutableGetSignature": "i:ppp",
    "TF_XlaShapeGetArray": "i:pppp",
    "TF_XlaShapeGetTuple": "i:pp",
    "TF_NewTupleShapedBuffer": "p:pipip",
    "TF_DeleteShapedBuffer": "v:p",
    "TF_ShapedBufferShape": "p:p",
    "TF_ShapedBufferDeviceOrdinal": "i:p",
    "TF_ShapedBufferSubBuffer": "p:ppip",
}

# The most labels that each kind of metric can have. There are functions for each number of them.
MAX_LABELS = {"Counter": 2, "IntGauge": 2, "BoolGauge": 2, "StringGauge": 4, "Sampler": 2}
for _kind, _most in MAX_LABELS.items():
    for _count in range(_most + 1):
        QUICK[f"TFE_MonitoringNew{_kind}{_count}"] = "p:ppp" + "p" * (_count + (_kind == "Sampler"))
        QUICK[f"TFE_MonitoringGetCell{_kind}{_count}"] = "p:p" + "p" * _count
        QUICK[f"TFE_MonitoringDelete{_kind}{_count}"] = "v:p"

# These compute or wait, and let other threads run meanwhile.
SLOW = {
    "TF_DeleteGraph": "v:p",
    "TF_LoadModel": "p:ppp",
    "TF_ModelRunCancellable": "v:pppipipp",
    "TF_ModelRunGraph": "v:ppipipipp",
    "TF_ModelReadVariable": "p:ppp",
    "TF_ModelSave": "v:ppp",
    "TF_CloseModel": "v:p",
    "TF_DeleteModel": "v:p",
    "TF_LoadLibrary": "p:pp",
    "TF_NewCheckpointReader": "p:pp",
    "TF_CheckpointReaderGetTensor": "p:ppp",
    "TFE_DeleteContext": "v:p",
    "TFE_Execute": "v:pppp",
    "TFE_TensorHandleResolve": "p:pp",
    "TFE_TensorHandleNumDims": "i:pp",
    "TFE_TensorHandleDim": "q:pip",
    "TFE_ExecutorWaitForAllPendingNodes": "v:pp",
    "TFE_CancellationManagerStartCancel": "v:p",
    "TFE_DeleteCancellationManager": "v:p",
    "TFE_ContextSetServerDefWithTimeout": "v:pipzqpb",
    "TFE_ContextUpdateServerDefWithTimeout": "v:pipzqp",
    "TFE_ContextCheckAlive": "b:ppp",
    "TFE_EnableCollectiveOps": "v:ppzp",
    "TF_NewServer": "p:pzp",
    "TF_ServerStart": "v:pp",
    "TF_ServerStop": "v:pp",
    "TF_DeleteServer": "v:p",
    "TF_MetricsToPrometheusText": "v:pp",
    "TF_NewMetricsServer": "p:pp",
    "TF_DeleteMetricsServer": "v:p",
    "TFE_ProfilerSerializeToChromeTrace": "v:ppp",
    "TFE_ProfilerSaveToLogdir": "v:ppp",
    "TF_DeleteLocalService": "v:p",
    "TF_LocalServiceCompileExecutables": "i:ppzpippip",
    "TF_LocalServiceCompileAotResults": "i:ppzpippip",
    "TF_LocalServiceLoadAotResult": "p:ppzpp",
    "TF_DeleteXlaExecutable": "v:p",
    "TF_XlaExecutableRunCancellable": "p:pippipp",
    "TF_XlaExecutableRunReplicatedCancellable": "v:pppipipp",
    "TF_NewShapedBufferFromTensor": "p:pippp",
    "TF_ShapedBufferToTensor": "p:pp",
}
