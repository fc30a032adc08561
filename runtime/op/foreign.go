package op

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"libtfgo/internal/warn"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Foreign ops and kernels are those that the host adds while it runs. Their code is called only when it is needed:
// a shape rule when a graph is built, and a kernel in a run.

// ForeignKernel is a kernel of the host, for an op that the host has defined or one of TensorFlow's.
type ForeignKernel struct {
	// Def says which op, device, dtypes and label the kernel is for.
	Def *tfpb.KernelDef
	// Blocks is set if the kernel may wait for another op.
	Blocks bool
	// New returns what runs one instance. It is also called for instances that never run, so it must be cheap.
	New func(*Instance) func(*Call)
}

// foreignOp is what the host has added under one name. Kernels may come before the definition.
type foreignOp struct {
	// shape is nil unless the host has defined the op.
	shape   func(*Shapes, Values)
	kernels []ForeignKernel
}

var foreign struct {
	sync.RWMutex
	ops map[string]foreignOp
}

func foreignOpNamed(name string) foreignOp {
	foreign.RLock()
	defer foreign.RUnlock()
	return foreign.ops[name]
}

func foreignOps() map[string]foreignOp {
	foreign.RLock()
	defer foreign.RUnlock()
	return maps.Clone(foreign.ops)
}

func changeForeignOp(name string, change func(*foreignOp)) {
	foreign.Lock()
	defer foreign.Unlock()
	if foreign.ops == nil {
		foreign.ops = map[string]foreignOp{}
	}
	added := foreign.ops[name]
	change(&added)
	foreign.ops[name] = added
}

// Define adds an op, whose definition must be sound, for the rest of the process's life.
func Define(def *tfpb.OpDef, shape func(*Shapes, Values)) (err error) {
	changeForeignOp(def.Name, func(added *foreignOp) {
		if Lookup(def.Name) != nil {
			err = status.Errorf(status.AlreadyExists, "there is already an op named %q", def.Name)
			return
		}
		added.shape = shape
		parsedSignatures.Store(def.Name, &Signature{OpDef: def})
	})
	return err
}

// AddKernel adds a kernel for the rest of the process's life. It runs only where the library has none of its own.
func AddKernel(kernel ForeignKernel) {
	changeForeignOp(kernel.Def.Op, func(added *foreignOp) { added.kernels = append(added.kernels, kernel) })
	if kernel.isShadowed() {
		warn.Printf("libtfgo has its own kernel for %s, and uses that in place of the one that was registered", kernel.Def.Op)
	}
}

// isShadowed reports whether the library's own kernel takes every dtype that k does.
func (k ForeignKernel) isShadowed() bool {
	own := registry[k.Def.Op]
	if own == nil || !k.isForCPU() {
		return false
	}
	for name, ownTypes := range own.Types {
		types := AllowedTypes(Lookup(k.Def.Op).AttrDef(name))
		for _, constraint := range k.Def.Constraint {
			if constraint.Name == name {
				types &= AllowedTypes(&tfpb.OpDef_AttrDef{AllowedValues: constraint.AllowedValues})
			}
		}
		if types&^ownTypes != 0 {
			return false
		}
	}
	return true
}

// IsForeign reports whether the host's code serves an op with these attributes. Its shape rule is then not checked by
// a run, and its kernel must not be run ahead of time.
func IsForeign(signature *Signature, values Values) bool {
	added := foreignOpNamed(signature.Name)
	return added.shape != nil && !signature.IsFunction ||
		len(added.suiting(values)) > 0 && missingOwnKernel(signature, values) != ""
}

func (o foreignOp) traits() Traits {
	if slices.ContainsFunc(o.kernels, func(k ForeignKernel) bool { return k.Blocks }) {
		return Blocks
	}
	return 0
}

func (k ForeignKernel) isForCPU() bool {
	return k.Def.DeviceType == "CPU" || k.Def.DeviceType == "DEFAULT"
}

// labelAttr is the hint by which a node asks for a kernel with a label.
const labelAttr = "_kernel"

func (k ForeignKernel) suits(values Values) bool {
	isBroken := func(constraint *tfpb.KernelDef_AttrConstraint) bool {
		return !meets(values[constraint.Name], constraint.GetAllowedValues().GetList())
	}
	return k.isForCPU() && k.Def.Label == string(values[labelAttr].GetS()) &&
		!slices.ContainsFunc(k.Def.Constraint, isBroken)
}

// meets reports whether a value, or each dtype of a list, is among those allowed.
func meets(value *tfpb.AttrValue, allowed *tfpb.AttrValue_ListValue) bool {
	switch kind, _ := KindOf(value); kind {
	case "type":
		return slices.Contains(allowed.GetType(), value.GetType())
	case "int":
		return slices.Contains(allowed.GetI(), value.GetI())
	case "bool":
		return slices.Contains(allowed.GetB(), value.GetB())
	case "string":
		return slices.ContainsFunc(allowed.GetS(), func(text []byte) bool { return string(text) == string(value.GetS()) })
	case "list(type)", emptyList:
		isRefused := func(dtype tfpb.DataType) bool { return !slices.Contains(allowed.GetType(), dtype) }
		return value != nil && !slices.ContainsFunc(value.GetList().GetType(), isRefused)
	}
	return false
}

// rank orders kernels: one for the CPU goes before one for any device, and then the higher priority does.
func (k ForeignKernel) rank() int64 {
	if k.Def.DeviceType == "CPU" {
		return 1<<32 + int64(k.Def.Priority)
	}
	return int64(k.Def.Priority)
}

// suiting returns the kernels of the highest rank among those that can run with these attributes.
func (o foreignOp) suiting(values Values) (best []ForeignKernel) {
	for _, kernel := range o.kernels {
		switch {
		case !kernel.suits(values):
		case len(best) == 0 || kernel.rank() > best[0].rank():
			best = []ForeignKernel{kernel}
		case kernel.rank() == best[0].rank():
			best = append(best, kernel)
		}
	}
	return best
}

// missingKernel is MissingKernel for an op that only the host's kernels could run.
func (o foreignOp) missingKernel(signature *Signature, values Values) string {
	if len(o.suiting(values)) > 0 {
		return ""
	}
	var choices []string
	for _, attr := range signature.Attr {
		if attr.Type == "type" {
			choices = append(choices, fmt.Sprintf("%s=%v", attr.Name, tensor.DType(values[attr.Name].GetType())))
		}
	}
	if label := values[labelAttr].GetS(); len(label) > 0 {
		choices = append(choices, fmt.Sprintf("the label %q", label))
	}
	if len(choices) == 0 {
		return signature.Name + " on a CPU"
	}
	return signature.Name + " with " + strings.Join(choices, " and ")
}

// becomeForeign gives the instance the host's shape rule and kernel.
func (in *Instance) becomeForeign() {
	added := foreignOpNamed(in.Signature.Name)
	in.kernel.Shape = func(s *Shapes) {
		if added.shape != nil && !s.Running() {
			added.shape(s, in.values)
		}
	}
	kernels := added.suiting(in.values)
	if len(kernels) == 1 {
		in.kernel.Run, in.traits = kernels[0].New(in), added.traits()
		return
	}
	in.kernel.Run = func(*Call) {
		status.Refusef("%d kernels of the same priority suit these attributes, and there must be just one", len(kernels))
	}
}
