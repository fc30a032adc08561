package npy

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Check returns an error if a .npy file cannot hold the output of that name.
func Check(t *tensor.Tensor, name string) error {
	if t.DType().Is(tensor.Objects) {
		return fmt.Errorf("the output %q is %s, which NumPy does not have", name, model.Describe(t))
	}
	endsInZero := func(s string) bool { return strings.HasSuffix(s, "\x00") }
	if t.DType() == tensor.String && slices.ContainsFunc(tensor.Data[string](t), endsInZero) {
		return fmt.Errorf("the output %q has a string that ends in a zero byte, which NumPy would drop; write it as JSON",
			name)
	}
	return nil
}

// Write stores a tensor that passes Check as a .npy file. Floats that NumPy lacks become float32, and strings become
// bytes.
func Write(w io.Writer, t *tensor.Tensor) (err error) {
	defer status.Catch(&err)
	dtype := model.Storage(t.DType())
	switch {
	case dtype == tensor.String:
		writeStrings(w, t)
		return nil
	case dtype.Is(tensor.Float8s | 1<<tensor.BFloat16):
		dtype = tensor.Float32
	}
	stored := model.Cast(t, dtype)
	defer stored.Release()
	for name, candidate := range dtypes {
		if candidate == dtype {
			status.Must(w.Write(encodeHeader("<"+name, t.Shape())))
		}
	}
	_, err = w.Write(stored.Bytes())
	return err
}

func writeStrings(w io.Writer, t *tensor.Tensor) {
	width := 1
	for _, s := range tensor.Data[string](t) {
		width = max(width, len(s))
	}
	out, zeros := bufio.NewWriter(w), make([]byte, width)
	status.Must(out.Write(encodeHeader(fmt.Sprintf("|S%d", width), t.Shape())))
	for _, s := range tensor.Data[string](t) {
		status.Must(out.WriteString(s))
		status.Must(out.Write(zeros[len(s):]))
	}
	status.Check(out.Flush())
}
