package weights

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// Value stands for a tensor that is the same in every run of a plan, and says how to get it. The tensor need not
// exist: weights that are widened and then packed are kept only in their packed form.
type Value struct {
	DType tensor.DType
	Shape tensor.Shape

	// id is equal for values that are made in the same way from the same things.
	id id
	// One of constant, snapshot and recipe is set.
	constant *tensor.Tensor
	snapshot *snapshot
	recipe   *recipe
	output   int
	// origin keeps alive the object whose address is part of id, so that no other object can get that address.
	origin any
}

type id [sha256.Size]byte

// recipe is an op on other values.
type recipe struct {
	id       id
	instance *op.Instance
	inputs   []*Value
}

// Constant returns the value of a tensor that the caller keeps alive. Origin is a pointer to what the tensor was read
// from. With nil, the elements themselves identify it, so they must be few and plain.
func Constant(t *tensor.Tensor, origin any) *Value {
	v := &Value{DType: t.DType(), Shape: slices.Clone(t.Shape()), constant: t, origin: origin}
	if origin != nil {
		v.id = sha256.Sum256(fmt.Appendf(nil, "constant %p", origin))
	} else {
		v.id = sha256.Sum256(append([]byte("elements "+t.String()), t.Bytes()...))
	}
	return v
}

// Derive returns the outputs of an op without state. Its description is equal for equal ops with equal attributes.
func Derive(instance *op.Instance, description []byte, inputs []*Value, shapes []tensor.Shape) []*Value {
	key := binary.AppendVarint([]byte("op "), int64(len(inputs)))
	for _, input := range inputs {
		key = append(key, input.id[:]...)
	}
	r := &recipe{id: sha256.Sum256(append(key, description...)), instance: instance, inputs: inputs}
	outputs := make([]*Value, len(shapes))
	for o, shape := range shapes {
		outputs[o] = &Value{DType: instance.Outputs[o], Shape: shape, recipe: r, output: o}
		outputs[o].id = sha256.Sum256(fmt.Appendf(nil, "output %d %s", o, r.id))
	}
	return outputs
}

// Compute returns a new reference to the tensor, and keeps nothing. The lease that v came from must be alive. It
// throws the error of an op that fails.
func (v *Value) Compute(env *op.Env) *tensor.Tensor {
	e := evaluator{env: env}
	defer e.Release()
	return e.tensor(v)
}

// Stowed returns the form that has taken the place of the tensor, or nil. It lasts as long as the lease of v.
func (v *Value) Stowed() *resource.Stowed {
	if v.snapshot == nil {
		return nil
	}
	v.snapshot.mutex.Lock()
	defer v.snapshot.mutex.Unlock()
	return v.snapshot.stowed
}

// appendGuards appends those of the variables that v is made from. It gives up once it has visited budget values.
func (v *Value) appendGuards(guards []Guard, budget *int) (_ []Guard, complete bool) {
	*budget--
	switch {
	case *budget < 0:
		return nil, false
	case v.snapshot != nil:
		return append(guards, v.snapshot.Guard), true
	case v.recipe != nil:
		for _, input := range v.recipe.inputs {
			guards, complete = input.appendGuards(guards, budget)
			if !complete {
				return nil, false
			}
		}
	}
	return guards, true
}

// evaluator computes values. It releases a result right after its first use, so that only one layer's weights are in
// memory at a time. A result that is asked for a second time is kept, so no op runs more than twice.
type evaluator struct {
	env  *op.Env
	ran  map[id]bool
	kept map[id]tensors
}

// tensor returns a new reference to the tensor of v, or throws.
func (e *evaluator) tensor(v *Value) *tensor.Tensor {
	switch {
	case v.constant != nil:
		return v.constant.Retain()
	case v.snapshot != nil:
		return v.snapshot.read()
	}
	results := e.results(v.recipe)
	defer results.Release()
	return results[v.output].Retain()
}

// results returns a new reference to each output.
func (e *evaluator) results(r *recipe) tensors {
	if kept := e.kept[r.id]; kept != nil {
		return retained(kept)
	}
	inputs, results := make(tensors, len(r.inputs)), make(tensors, len(r.instance.Outputs))
	defer inputs.Release()
	for i, input := range r.inputs {
		inputs[i] = e.tensor(input)
	}
	status.Check(new(op.Call).Run(r.instance, e.env, inputs, results))
	if e.ran[r.id] {
		e.keep(r, results)
	}
	if e.ran == nil {
		e.ran = map[id]bool{}
	}
	e.ran[r.id] = true
	return results
}

func (e *evaluator) keep(r *recipe, results tensors) {
	if e.kept == nil {
		e.kept = map[id]tensors{}
	}
	if e.kept[r.id] == nil {
		e.kept[r.id] = retained(results)
	}
}

// Release lets go of the results that were kept.
func (e *evaluator) Release() {
	for _, results := range e.kept {
		results.Release()
	}
	e.ran, e.kept = nil, nil
}

func retained(list tensors) tensors {
	for _, t := range list {
		t.Retain()
	}
	return slices.Clone(list)
}

// snapshot is the value that a variable had at one version. It holds either value or stowed.
type snapshot struct {
	Guard
	// mutex guards what follows, since the leases of a plan's loops are filled later, on any thread.
	mutex  sync.Mutex
	value  *tensor.Tensor
	stowed *resource.Stowed
	// pinned is set once a plan refers to the tensor.
	pinned bool
}

// pin returns the tensor, which then lasts as long as the snapshot.
func (s *snapshot) pin() *tensor.Tensor {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stowed != nil {
		return s.stowed.Tensor()
	}
	s.pinned = true
	return s.value
}

func (s *snapshot) read() *tensor.Tensor {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stowed != nil {
		return s.stowed.Borrow()
	}
	return s.value.Retain()
}

// Release implements Releaser.
func (s *snapshot) Release() {
	s.value.Release()
	s.stowed.Release()
}
