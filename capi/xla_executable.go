package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/service"
)

// cExecutable is a TF_XlaExecutable.
type cExecutable struct {
	*service.Executable
	parameters, result lentShape
}

var (
	buildOptions = handle.NewTable[service.BuildOptions]("TF_XlaBuildOptions")
	executables  = handle.NewOwningTable("TF_XlaExecutable", func(e *cExecutable) {
		e.parameters.delete()
		e.result.delete()
		e.Release()
	})
)

// newExecutable takes over a reference to e, unless there is an error, which it throws. Nil gives NULL.
func newExecutable(e *service.Executable, err error) token {
	status.Check(err)
	if e == nil {
		return 0
	}
	return executables.Add(&cExecutable{Executable: e})
}

func TF_NewXlaBuildOptions() *service.BuildOptions { return new(service.DefaultBuildOptions()) }
func TF_DeleteXlaBuildOptions(options token)       { buildOptions.Delete(options, "options") }

func TF_XlaBuildOptionsSetNumReplicas(o *service.BuildOptions, count int)     { o.Replicas = count }
func TF_XlaBuildOptionsSetDeviceOrdinal(o *service.BuildOptions, ordinal int) { o.Device = ordinal }

func TF_XlaBuildOptionsSetResultLayout(o *service.BuildOptions, shape token) {
	if shape == 0 {
		o.Result = nil
	} else {
		o.Result = new(xlaShapeOf(shape, "shape"))
	}
}

func TF_XlaBuildOptionsSetDeviceAllocator(o *service.BuildOptions, allocate, deallocate, argument uintptr) {
	o.Allocator = nil
	if allocate != 0 || deallocate != 0 {
		o.Allocator = cAllocator{allocate, deallocate, argument}
	}
}

// buildOptionsOf returns a checked copy of the options, or the defaults for NULL.
func buildOptionsOf(given token) service.BuildOptions {
	if given == 0 {
		return service.DefaultBuildOptions()
	}
	options, _ := buildOptions.Get(given, "options")
	if a, set := options.Allocator.(cAllocator); set && (a.allocate == 0 || a.deallocate == 0) {
		status.Refusef("the device allocator needs both allocate and deallocate, and one is NULL")
	}
	return *options
}

// argumentLayouts returns the shapes that the caller gives, or nil if every argument is to be row-major.
func argumentLayouts(given array[token], count int) []hlo.Shape {
	if given == 0 && count == -1 {
		return nil
	}
	return xlaShapesOf(given.slice(count, "argument_layouts"), "an argument layout")
}

// partitions is how many programs a compilation gives.
const partitions = 1

func checkRoom(places int, argument string) {
	if places < partitions {
		status.Refusef("%s has room for %d, and needs room for %d", argument, places, partitions)
	}
}

func TF_LocalServiceCompileExecutables(
	s *cService, module []byte, layouts array[token], count int, options token, results []token,
) int {
	checkRoom(len(results), "executables")
	results[0] = newExecutable(s.Compile(module, argumentLayouts(layouts, count), buildOptionsOf(options)))
	return partitions
}

func TF_LocalServiceCompileAotResults(
	s *cService, module []byte, layouts array[token], count int, options token, results []uintptr,
) int {
	checkRoom(len(results), "aot_results")
	var filled cBuffer
	filled.overwrite(status.Must(s.CompileAot(module, argumentLayouts(layouts, count), buildOptionsOf(options))))
	results[0] = uintptr(newArray([]cBuffer{filled}))
	return partitions
}

func TF_LocalServiceLoadAotResult(s *cService, stored []byte, options token) token {
	return newExecutable(s.Load(stored, buildOptionsOf(options)))
}

func TF_DeleteXlaExecutable(e token) { executables.Delete(e, "executable") }

func TF_XlaExecutableGetSignature(e *cExecutable, parameters, result array[token]) int {
	store(parameters, e.parameters.get(hlo.Tuple(e.Parameters()...)))
	store(result, e.result.get(e.Result()))
	return e.Replicas()
}

// useArguments is useBuffers for a run. It checks the counts before it reads that far into the caller's arrays.
func (e *cExecutable) useArguments(
	given array[token], donate array[uint8], count, replicas int,
) ([][]service.Argument, func()) {
	status.Check(e.CheckCounts(count, replicas))
	buffers, end := useBuffers(given.slice(count*replicas, "arguments"), "arguments")
	all, byReplica := make([]service.Argument, len(buffers)), make([][]service.Argument, replicas)
	for i, b := range buffers {
		all[i] = service.Argument{Buffer: b, Donate: donate != 0 && donate.slice(count, "donate")[i%count] != 0}
	}
	for replica := range byReplica {
		byReplica[replica] = all[replica*count:][:count]
	}
	return byReplica, end
}

func TF_XlaExecutableRun(
	c *call, e *cExecutable, ordinal int, given array[token], donate array[uint8], count int,
) token {
	return TF_XlaExecutableRunCancellable(c, e, ordinal, given, donate, count, nil)
}

func TF_XlaExecutableRunCancellable(
	c *call, e *cExecutable, ordinal int, given array[token], donate array[uint8], count int, manager *cancel.Manager,
) token {
	c.giveWay()
	arguments, end := e.useArguments(given, donate, count, 1)
	defer end()
	return newShapedBuffer(e.RunUntil(manager, ordinal, arguments[0]))
}

func TF_XlaExecutableRunReplicated(
	c *call, e *cExecutable, given array[token], donate array[uint8], count int, results []token,
) {
	TF_XlaExecutableRunReplicatedCancellable(c, e, given, donate, count, results, nil)
}

func TF_XlaExecutableRunReplicatedCancellable(
	c *call, e *cExecutable, given array[token], donate array[uint8], count int, results []token,
	manager *cancel.Manager,
) {
	c.giveWay()
	arguments, end := e.useArguments(given, donate, count, len(results))
	defer end()
	for replica, result := range status.Must(e.RunReplicated(manager, arguments)) {
		results[replica] = newShapedBuffer(result, nil)
	}
}
