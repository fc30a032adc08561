package array

import (
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/resource"
)

func TestForwardingOps(t *testing.T) {
	x, words := Iota(2, 3), tensor.Vector("a", "")
	Check(t, []Case{
		{Op: "Identity", In: []any{x}, Want: List{x}},
		{Op: "StopGradient", In: []any{words}, Want: List{words}},
		{Op: "IdentityN", In: []any{List{x, words}}, Want: List{x, words}},
		{Op: "EnsureShape", Name: "fits", Attrs: Attrs{"shape": tensor.Ranked(tensor.Shape{-1, 3})}, In: []any{x},
			Want: List{x}},
		{Op: "EnsureShape", Name: "differs", Attrs: Attrs{"shape": tensor.Ranked(tensor.Shape{-1, 4})}, In: []any{x},
			Code: status.InvalidArgument, Says: "[2,3] is not compatible with the expected shape [?,4]"},
	})
}

func TestReferencesAreForwarded(t *testing.T) {
	s := NewScript(t)
	_, ref := s.Env.Resources.Handle(resource.Key{})
	for _, name := range []string{"RefIdentity", "DebugGradientRefIdentity"} {
		s.Gives(ref, name, Attrs{"T": tensor.Float32}, ref)
	}
}
