package capi

import (
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/custom"
	"libtfgo/runtime/state/resource"
)

// This file tells a kernel where it runs.

func TF_StepId(k *kernelCall) int64      { return custom.StepID(&k.env) }
func TF_GetStepId(k *kernelCall) int64   { return TF_StepId(k) }
func TF_GetFrameId(k *kernelCall) uint64 { return k.env.Round.Frame }
func TF_GetIterId(k *kernelCall) uint64  { return k.env.Round.Iteration }

func TF_GetDeviceId(k *kernelCall) int            { return k.env.Device.Name.ID }
func TF_GetDeviceName(k *kernelCall) stringView   { return k.node.view(k.env.Device.FullName) }
func TF_GetGraphDefVersion(*kernelCall) int       { return graph.Version }
func TF_GetOpKernelName(k *kernelCall) stringView { return k.node.view(k.node.def.Name) }

func TF_GetResourceMgrDefaultContainerName(k *kernelCall) stringView {
	return k.node.view(resource.DefaultContainer)
}

func TF_GetOpKernelRequestedInput(k *kernelCall, i int) stringView {
	itemOf(k.instance.Inputs, i, "input", status.OutOfRange)
	if sources := k.node.def.Input; i < len(sources) {
		return k.node.view(sources[i])
	}
	return k.node.view("")
}

func TF_GetSerializedConfigProto(k *kernelCall, out *cBuffer) { out.fillWith(k.env.Setup.Config) }

func TF_GetSerializedFunctionDefLibrary(k *kernelCall, out *cBuffer) {
	out.fillWith(k.env.Setup.Library.Proto())
}

func TF_GetSerializedResourceHandleProto(k *kernelCall, i int, out *cBuffer) {
	defer k.lock()()
	input := k.input(i)
	if input.DType() != tensor.Resource || input.Count() == 0 {
		status.Refusef("input %d is %v, and holds no resource handle", i, input)
	}
	home := wire.Home{Devices: device.Set{k.env.Device}, Resources: k.env.Resources}
	out.fill(status.Must(home.Encode(input)).ResourceHandleVal[0])
}
