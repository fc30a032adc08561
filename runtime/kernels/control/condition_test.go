package control

import (
	"math"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func TestToBool(t *testing.T) {
	yes, no := List{tensor.Scalar(true)}, List{tensor.Scalar(false)}
	Check(t, []Case{
		{Op: "ToBool", In: []any{tensor.Scalar("")}, Want: no},
		{Op: "ToBool", In: []any{tensor.Scalar(math.Copysign(0, -1))}, Want: no},
		{Op: "ToBool", In: []any{tensor.Scalar(math.NaN())}, Want: yes},
		{Op: "ToBool", In: []any{tensor.Scalar[int16](256)}, Want: yes},
		{Op: "ToBool", In: []any{Floats(0)}, Want: yes},
		{Op: "ToBool", In: []any{Floats()}, Want: no},
		{Op: "ToBool", In: []any{tensor.Scalar(1i)}, Code: status.InvalidArgument, Says: "cannot be a condition"},
	})
}
