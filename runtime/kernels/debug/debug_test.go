package debug

import (
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func TestChecks(t *testing.T) {
	const invalid = status.InvalidArgument
	inf, nan, m := float32(math.Inf(1)), float32(math.NaN()), Attrs{"message": "m"}
	cases := []Case{
		{Op: "Assert", Name: "holds", In: []any{tensor.Scalar(true), List{Int(1)}}},
		{Op: "Assert", Name: "fails", Attrs: Attrs{"summarize": 4},
			In:   []any{tensor.Scalar(false), List{tensor.Scalar("x\n"), Iota(2, 2, 3)}},
			Code: invalid, Says: `assertion failed: [x\n] [[[0 1 2][3...]]...]`},
		{Op: "Assert", Name: "vector", In: []any{tensor.Vector(true), List{Int(1)}}, Code: invalid, Says: "rank 0"},
		{Op: "PrintV2", Name: "stream", Attrs: Attrs{"output_stream": "x"}, In: []any{tensor.Scalar("")},
			Code: invalid, Says: "stdout"},
	}
	for dtype := range tensor.Floats.Members() {
		finite, name := As(dtype, Floats(0, -60000, 1)), dtype.String()
		cases = append(cases,
			Case{Op: "CheckNumerics", Name: name, Attrs: m, In: []any{finite}, Want: List{finite}},
			Case{Op: "CheckNumericsV2", Name: name, Attrs: m, In: []any{finite}, Want: List{finite}},
			Case{Op: "CheckNumerics", Name: name, Attrs: m, In: []any{As(dtype, Floats(-inf, nan))},
				Code: invalid, Says: "m : Tensor had Inf and NaN values"},
			Case{Op: "CheckNumericsV2", Name: name, Attrs: m, In: []any{As(dtype, Floats(1, -inf))},
				Code: invalid, Says: "had -Inf values"},
			Case{Op: "CheckNumericsV2", Name: name, Attrs: m, In: []any{As(dtype, Floats(inf, -inf, nan))},
				Code: invalid, Says: "-Inf, +Inf, and NaN"})
	}
	Check(t, cases)
}

func TestPrinting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	file := status.Must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	defer file.Close()
	defer func(saved *os.File) { os.Stderr = saved }(os.Stderr)
	os.Stderr = file
	Check(t, []Case{
		{Op: "Print", Attrs: Attrs{"message": "m"}, In: []any{Int(7), List{Iota(4), Floats(0.1)}}, Want: List{Int(7)}},
		{Op: "Print", Name: "never", Attrs: Attrs{"first_n": 0}, In: []any{Int(7), List{Int(1)}}, Want: List{Int(7)}},
		{Op: "PrintV2", In: []any{tensor.Scalar("a")}},
		{Op: "PrintV2", Name: "file", Attrs: Attrs{"output_stream": "file://" + path, "end": "!"},
			In: []any{tensor.Scalar("b")}},
	})
	Shows(t, string(status.Must(os.ReadFile(path))), "m[0 1 2...][0.1]\na\nb!", "Print", "PrintV2")
}

func TestTimestamp(t *testing.T) {
	before := time.Now().Unix()
	got := int64(tensor.Data[float64](Run(t, NewEnv(), "Timestamp", nil)[0])[0])
	Shows(t, got, min(max(got, before), time.Now().Unix()), "Timestamp")
}

func TestOnlyAFalseAssertionFails(t *testing.T) {
	outcome := func(condition bool) status.Code {
		_, err := Try(t, NewEnv(), "Assert", nil, tensor.Scalar(condition), List{Int(1)})
		return status.CodeOf(err)
	}
	Shows(t, []status.Code{outcome(true), outcome(false)}, []status.Code{status.OK, status.InvalidArgument}, "Assert")
}
