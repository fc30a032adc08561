package capi

import "libtfgo/proto/tfpb"

// jitOptions records whether the caller asked for XLA, which changes no result.
func jitOptions(enable bool) *tfpb.GraphOptions {
	const on, off = 1, -1
	level := int32(off)
	if enable {
		level = on
	}
	return &tfpb.GraphOptions{OptimizerOptions: &tfpb.OptimizerOptions{GlobalJitLevel: level}}
}

func TF_CreateConfig(xla, allowGrowth bool, cpus int32) array[cBuffer] {
	return newBuffer(&tfpb.ConfigProto{
		DeviceCount: map[string]int32{"CPU": cpus}, InterOpParallelismThreads: 1,
		GpuOptions: &tfpb.GPUOptions{AllowGrowth: allowGrowth}, GraphOptions: jitOptions(xla),
	})
}

func TF_CreateRunOptions(fullTrace bool) array[cBuffer] {
	options := &tfpb.RunOptions{}
	if fullTrace {
		options.TraceLevel = tfpb.RunOptions_FULL_TRACE
	}
	return newBuffer(options)
}
