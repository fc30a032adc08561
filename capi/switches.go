package capi

import (
	"strconv"
	"strings"
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/eager"
)

// jit holds the switches of TensorFlow's JIT, which graphs here do not go through. Each is false by default.
var jit struct{ compilesAtOnce, onCPU, automatic, leavesConstants atomic.Bool }

func TF_SetXlaEnableLazyCompilation(enable bool) bool { return !jit.compilesAtOnce.Swap(!enable) }
func TF_SetTfXlaCpuGlobalJit(enable bool) bool        { return jit.onCPU.Swap(enable) }
func TF_GetXlaAutoJitEnabled() bool                   { return jit.automatic.Load() }
func TF_SetXlaConstantFoldingDisabled(disable bool)   { jit.leavesConstants.Store(disable) }
func TF_GetXlaConstantFoldingDisabled() bool          { return jit.leavesConstants.Load() }

// TF_SetXlaMinClusterSize keeps nothing, as no function reads the size back.
func TF_SetXlaMinClusterSize(int) {}

func TF_SetXlaAutoJitMode(mode string) {
	number := strings.TrimSuffix(strings.TrimPrefix(mode, "single-gpu("), ")")
	level, err := strconv.Atoi(number)
	if err != nil && mode != "fusible" {
		status.Refusef(`mode is %q, and must be a level, "single-gpu(LEVEL)" or "fusible"`, mode)
	}
	jit.automatic.Store(mode == "fusible" || level > 0)
}

func TF_InitMain(_, _, _ uintptr) {}

func TFE_SetLogicalCpuDevices(ctx *eager.Context, count int32, task cString) {
	status.Check(ctx.SplitCPU(count, strings.Clone(task.view())))
}
