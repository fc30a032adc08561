package weights

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// Lease keeps alive what one plan or program uses. One thread fills it. Its methods throw if memory runs out or an op
// fails.
type Lease struct {
	// Guards say what the plan takes for granted of variables.
	Guards []Guard

	store      *Store
	onOutdated func()
	evaluator  evaluator
	held       []Releaser
	variables  map[*resource.Variable]*Value
	// holders lists the variables that hold each tensor. It is filled on first use.
	holders map[*tensor.Tensor][]*resource.Variable
}

// NewLease returns an empty lease, whose ops run in env. OnOutdated is called, on any thread, when a variable that
// it has read changes. Both may be nil for a lease that only holds constants.
func (s *Store) NewLease(env *op.Env, onOutdated func()) *Lease {
	return &Lease{store: s, onOutdated: onOutdated, evaluator: evaluator{env: env}}
}

// Keep takes over a value, to release it with the lease.
func (l *Lease) Keep(value Releaser) { l.held = append(l.held, value) }

// Close marks the lease as complete, and frees what was needed only to fill it.
func (l *Lease) Close() {
	l.evaluator.Release()
	l.holders = nil
}

// Release ends the lease.
func (l *Lease) Release() {
	l.Close()
	for variable := range l.variables {
		variable.Unwatch(l)
	}
	for _, held := range slices.Backward(l.held) {
		held.Release()
	}
	l.held = nil
}

// Outdated implements resource.Watcher.
func (l *Lease) Outdated(*resource.Variable) { l.onOutdated() }

// shared returns the content of the entry for key, and calls build if no lease has it.
func (l *Lease) shared(key any, source *Value, build func() Releaser) Releaser {
	e := l.store.use(key, source)
	l.Keep(e)
	return e.fill(build)
}

// Decode returns the tensor of a Const.
func (l *Lease) Decode(proto *tfpb.TensorProto) *tensor.Tensor {
	return l.shared(proto, nil, func() Releaser { return status.Must(tensor.FromProto(proto)) }).(*tensor.Tensor)
}

// Shape returns the shape of a variable's value, and guards it. It reports false if there is no value. Reader is
// the caller's number for the place that names the variable.
func (l *Lease) Shape(reader int, handle *resource.Handle) (tensor.Shape, bool) {
	variable, err := resource.Get[*resource.Variable](handle)
	if err != nil {
		return nil, false
	}
	guard := Guard{Reader: reader, handle: handle, variable: variable, version: variable.LayoutVersion(), ofLayout: true}
	dtype, shape := variable.Layout()
	if dtype == tensor.Invalid {
		return nil, false
	}
	l.Guards = append(l.Guards, guard)
	return shape, true
}

// Read returns the present value of a variable, and guards it. It returns nil if there is none. See Shape for reader.
func (l *Lease) Read(reader int, handle *resource.Handle) *Value {
	variable, err := resource.Get[*resource.Variable](handle)
	if err != nil {
		return nil
	}
	if l.variables[variable] == nil {
		l.takeSnapshot(reader, handle, variable)
	}
	return l.variables[variable]
}

func (l *Lease) takeSnapshot(reader int, handle *resource.Handle, variable *resource.Variable) {
	// Because of the order of these steps, a concurrent write is never missed: either the snapshot includes it, or the
	// guard fails and the lease is told.
	variable.Watch(l)
	s := &snapshot{Guard: Guard{Reader: reader, handle: handle, variable: variable, version: variable.Version()}}
	s.value, s.stowed = variable.Peek()
	v := &Value{snapshot: s, origin: variable, id: sha256.Sum256(fmt.Appendf(nil, "variable %p %d", variable, s.version))}
	switch {
	case s.value != nil:
		v.DType, v.Shape = s.value.DType(), slices.Clone(s.value.Shape())
	case s.stowed != nil:
		v.DType, v.Shape = s.stowed.DType, s.stowed.Shape
	default:
		variable.Unwatch(l)
		return
	}
	if l.variables == nil {
		l.variables = map[*resource.Variable]*Value{}
	}
	l.Keep(s)
	l.variables[variable] = v
	l.Guards = append(l.Guards, s.Guard)
}

// Tensor returns the tensor of v, which lasts as long as the lease.
func (l *Lease) Tensor(v *Value) *tensor.Tensor {
	switch {
	case v.constant != nil:
		return v.constant
	case v.snapshot != nil:
		return v.snapshot.pin()
	}
	results := l.shared(v.recipe.id, v, func() Releaser { return l.evaluator.results(v.recipe) }).(tensors)
	l.evaluator.keep(v.recipe, results)
	return results[v.output]
}

// Packed returns what pack makes of the tensor of v. Packing is a comparable value that tells apart the ways to pack.
func Packed[P Releaser](l *Lease, v *Value, packing any, pack func(*tensor.Tensor) P) P {
	type key struct {
		id      id
		packing any
	}
	return l.shared(key{v.id, packing}, v, func() Releaser {
		t := l.evaluator.tensor(v)
		defer t.Release()
		return pack(t)
	}).(P)
}

// MadeOfAll returns what build makes of the tensors of several values. A value may be nil, and its tensor is then nil
// too. Purpose is a comparable value that tells apart the things to build.
func MadeOfAll[P Releaser](l *Lease, values []*Value, purpose any, build func([]*tensor.Tensor) P) P {
	type key struct {
		ids     string
		purpose any
	}
	ids, all := make([]byte, len(values)*len(id{})), make([]*tensor.Tensor, len(values))
	for i, v := range values {
		if v != nil {
			copy(ids[i*len(v.id):], v.id[:])
			all[i] = l.Tensor(v)
		}
	}
	return l.shared(key{string(ids), purpose}, nil, func() Releaser { return build(all) }).(P)
}

// Original is Originals.Find for the store.
func (l *Lease) Original(t *tensor.Tensor) func(into *tensor.Tensor) {
	if l.store.Originals == nil {
		return nil
	}
	return l.store.Originals.Find(l.evaluator.env.Team, t)
}

// Stow returns the packed form of a variable's value, which the variable then holds in place of its tensor. It calls
// pack if there is no such form yet. It returns nil if v is not a variable, if its tensor is needed as it is, or
// if pack does.
func (l *Lease) Stow(v *Value, pack func(*tensor.Tensor) resource.Form) resource.Form {
	s := v.snapshot
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stowed == nil && !s.pinned {
		l.stow(s, pack)
	}
	if s.stowed == nil {
		return nil
	}
	return s.stowed.Form
}

func (l *Lease) stow(s *snapshot, pack func(*tensor.Tensor) resource.Form) {
	if l.holders == nil {
		l.holders = s.handle.Holders()
	}
	holders := l.holders[s.value]
	if !s.value.OwnedBy(len(holders) + 1) {
		return
	}
	form := pack(s.value)
	if form == nil {
		return
	}
	s.stowed = resource.Stow(s.value, holders, form)
	if s.stowed == nil {
		form.Free()
		return
	}
	s.value = nil
}
