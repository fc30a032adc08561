package op

import (
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/observe/stats"
	"libtfgo/runtime/state/collective"
	"libtfgo/runtime/state/rendezvous"
	"libtfgo/runtime/state/resource"
)

// Env is what a kernel may ask of the context or session that runs it.
type Env struct {
	// Team also carries the run's cancellation, which a kernel that waits or loops must watch.
	Team   parallel.Team
	Device *device.Device
	// Precision is what the user allows for the layers of a graph.
	Precision layer.Precision
	Resources *resource.Manager
	// Step holds the resources that live for one run of a graph. It is nil in an eager op.
	Step      *resource.Manager
	Functions Functions
	// Closing is cancelled when the context is deleted. It ends the ops that wait, and lets the others finish.
	Closing *cancel.Manager
	Stats   *stats.Collector
	// Rendezvous is where tensors are sent and received, and Round the iteration of the loop that encloses the op.
	Rendezvous *rendezvous.Step
	Round      rendezvous.Round
	// Depth counts the function calls that enclose the op.
	Depth int
	// Collectives is what the collective ops of the task share.
	Collectives *collective.Task
	// Files opens files for the op, and refuses those that it may not use.
	Files *fileio.Access
	Setup *Setup
}

// Setup is what a context or a session was made from. The host's kernels may ask for it.
type Setup struct {
	Config  *tfpb.ConfigProto
	Library interface {
		Proto() *tfpb.FunctionDefLibrary
	}
}

// Functions runs the functions of a library.
type Functions interface {
	// Call takes over the references to args, and returns a reference to each result.
	Call(env *Env, function FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error)
}

// FuncRef names a function, with values for its attributes.
type FuncRef struct {
	Name  string
	Attrs Values
	// Key is equal for equal references.
	Key string
}

// NewFuncRef returns the reference that an attribute of type func holds.
func NewFuncRef(function *tfpb.NameAttrList) FuncRef {
	key := status.Must(messages.Marshal(function))
	return FuncRef{function.GetName(), function.GetAttr(), string(key)}
}

// Run is a kernel that passes all its inputs to the function.
func (f FuncRef) Run(c *Call) { c.Return(c.Env.Functions.Call(c.Env, f, c.TakeInputs(0))) }

// Return makes the results of a function the outputs, and takes over the references to them.
func (c *Call) Return(results []*tensor.Tensor, err error) {
	defer tensor.ReleaseAll(results)
	status.Check(err)
	c.CheckResults(results)
	for o, result := range results {
		c.SetOut(o, result)
	}
}

// CheckResults throws unless the results of a function have the number and the dtypes of the outputs.
func (c *Call) CheckResults(results []*tensor.Tensor) {
	if len(results) != c.NumOutputs() {
		status.Refusef("the function returned %d results, and %d were expected", len(results), c.NumOutputs())
	}
	for o, result := range results {
		if result.DType() != c.OutType(o) {
			status.Refusef("result %d of the function is %v, and %v was expected", o, result.DType(), c.OutType(o))
		}
	}
}
