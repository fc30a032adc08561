package op

import (
	"crypto/sha256"
	"sync"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Binding is how a kernel that compiles or packs builds in the inputs that never change, such as its weights.
type Binding struct {
	// Identity is that of the op's attributes.
	Identity func() Identity
	// Bind gets a tensor for each input that never changes, and nil for the others. It retains what it keeps.
	Bind func(fixed []*tensor.Tensor) Bound
}

// Bound takes the place of Kernel.Run, for the calls that have the inputs which it was given.
type Bound interface {
	Run(*Call)
	Release()
}

// Identity is equal for equal ops with equal attributes.
type Identity [sha256.Size]byte

// Identity returns a function that computes the op's identity on its first call. That function throws.
func (a *Attrs) Identity() func() Identity {
	described := &tfpb.NameAttrList{Name: a.Op(), Attr: a.values}
	return sync.OnceValue(func() Identity { return sha256.Sum256(status.Must(messages.Marshal(described))) })
}

// Bytes returns an attribute of type string without a copy. It must not be changed.
func (a *Attrs) Bytes(name string) []byte { return a.get(name).GetS() }

// InputType returns the dtype of input i.
func (s *Shapes) InputType(i int) tensor.DType { return s.instance.Inputs[i] }

// Binding returns that of the instance's kernel, or nil.
func (in *Instance) Binding() *Binding { return in.kernel.Binding }

// WithBound returns the instance that runs what Bind has returned. It borrows that.
func (in *Instance) WithBound(bound Bound) *Instance {
	other := *in
	other.kernel.Run = bound.Run
	return &other
}

// Definitions is implemented by the Functions that can show a function, for kernels that compile it.
type Definitions interface {
	// Definition returns the function of that name, which must not be changed, or nil.
	Definition(name string) *tfpb.FunctionDef
}
