// Package exec runs bodies. A Program is a body with its kernels built. It keeps a plan for each set of shapes that
// it meets: the optimised nodes as a list of steps, which runs on the caller's thread.
package exec

import (
	"errors"
	"sync"
	"sync/atomic"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// maxErrorBytes bounds a message to which each of many nested calls adds its name.
const maxErrorBytes = 8 << 10

// Runtime is what the programs of one session or context share. It is safe for concurrent use.
type Runtime struct {
	Library *graph.Library
	Devices device.Set
	// SoftPlacement lets a node run on the first device when it asks for one that does not exist.
	SoftPlacement *atomic.Bool
	// KeepsCalls leaves every call to Env.Functions, since the callee may have nodes in other tasks.
	KeepsCalls bool

	weights   weights.Store
	functions Cache
	// stateful holds the kernels of a session's stateful nodes by name, so that all its programs share their state.
	stateful sync.Map
}

// UseOriginals lets narrow weights take the place of the variables that it finds. No run may be under way.
func (r *Runtime) UseOriginals(originals weights.Originals) { r.weights.Originals = originals }

// Reset forgets the prepared functions and kernels. Runs under way go on.
func (r *Runtime) Reset() {
	r.functions.Clear()
	r.stateful.Clear()
}

// Close is Reset for a runtime that will not be used again. Whatever a run under way prepares afterwards is freed when
// that run ends.
func (r *Runtime) Close() {
	r.functions.Close()
	r.stateful.Clear()
}

// Call implements op.Functions.
func (r *Runtime) Call(env *op.Env, function op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	defer tensor.ReleaseAll(args)
	if err := checkDepth(env, function.Name); err != nil {
		return nil, err
	}
	program, err := r.Function(function)
	if err != nil {
		return nil, err
	}
	defer program.Release()
	results, err := program.Run(env, args)
	return results, shortened(err)
}

// Definition implements op.Definitions.
func (r *Runtime) Definition(name string) *tfpb.FunctionDef {
	if function := r.Library.Function(name); function != nil {
		status.Check(function.Damage)
		return function.Def
	}
	return nil
}

func checkDepth(env *op.Env, function string) error {
	if env.Depth < limits.CallDepth {
		return nil
	}
	return status.Errorf(status.ResourceExhausted, "the call of %q is nested %d calls deep, which is the limit",
		function, env.Depth)
}

// Function returns the program of a function, which the caller must release.
func (r *Runtime) Function(function op.FuncRef) (*Program, error) {
	return r.functions.Get(function.Key, func() (*Program, error) {
		body, err := r.Library.Instantiate(function)
		if err != nil {
			return nil, err
		}
		return r.Prepare(body, Options{Name: function.Name})
	})
}

func shortened(err error) error {
	if err == nil || len(err.Error()) <= maxErrorBytes {
		return err
	}
	text := err.Error()
	var cause *status.Error
	if errors.As(err, &cause) && len(cause.Error()) > maxErrorBytes { // A long message of its own, as from Assert.
		return cause
	}
	return status.Errorf(status.CodeOf(err), "%s ... %s", text[:maxErrorBytes/4], text[len(text)-maxErrorBytes/2:])
}

// place returns the device that a node asks for, or nil if it runs on its caller's.
func (r *Runtime) place(request string) (*device.Device, error) {
	name, err := device.ParseName(request)
	if err != nil || request == "" {
		return nil, err
	}
	return r.Devices.Place(name, r.SoftPlacement.Load())
}
