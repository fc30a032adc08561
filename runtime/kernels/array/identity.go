// Package array holds the ops that make, reshape, slice, join and rearrange tensors without arithmetic.
package array

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// notResources lets T be any dtype but a resource.
var notResources = op.Types{"T": tensor.All &^ tensor.SetOf(tensor.Resource)}

func init() {
	forward := op.Fixed(op.ShapesForwarded, op.Forward)
	op.Register(
		op.Def{Name: "Identity", Traits: op.Forwards, New: forward},
		op.Def{Name: "IdentityN", Traits: op.Forwards, New: forward},
		op.Def{Name: "StopGradient", Traits: op.Forwards, New: forward},
		op.Def{Name: "Snapshot", Traits: op.Forwards, New: forward},
		op.Def{Name: "GuaranteeConst", Types: notResources, Traits: op.Forwards, New: forward},
		op.Def{Name: "DebugGradientIdentity", Traits: op.Forwards, New: forward},
		op.Def{Name: "RefIdentity", New: forward},
		op.Def{Name: "DebugGradientRefIdentity", New: forward},
		op.Def{Name: "PreventGradient", Traits: op.Forwards, New: newPreventGradient},
		op.Def{Name: "DeepCopy", New: op.Fixed(op.ShapeUnchanged, func(c *op.Call) { writableCopy(c) })},
		op.Def{Name: "EnsureShape", New: newEnsureShape},
		op.Def{Name: "PlaceholderWithDefault", New: newPlaceholderWithDefault},
	)
}

func newEnsureShape(a *op.Attrs) op.Kernel {
	want := a.Shape("shape")
	shape := func(s *op.Shapes) {
		merged, ok := want.Merge(s.Partial(0))
		if !ok {
			status.Refusef("the shape %v is not compatible with the expected shape %v", s.Partial(0), want)
		}
		s.SetPartial(0, merged)
	}
	return op.Kernel{Shape: shape, Run: op.Forward}
}

func newPreventGradient(a *op.Attrs) op.Kernel {
	a.Ignore("message") // Only the error for an attempt to differentiate the op shows it.
	return op.Kernel{Shape: op.ShapesForwarded, Run: op.Forward}
}

// newPlaceholderWithDefault promises only the declared shape, because a feed may differ from the default.
func newPlaceholderWithDefault(a *op.Attrs) op.Kernel {
	declared := a.Shape("shape")
	shape := func(s *op.Shapes) {
		if _, ok := declared.Merge(s.Partial(0)); !ok && !s.Running() {
			status.Refusef("the default has shape %v, which is not compatible with the declared shape %v",
				s.Partial(0), declared)
		}
		s.SetPartial(0, declared)
	}
	return op.Kernel{Shape: shape, Run: op.Forward}
}
