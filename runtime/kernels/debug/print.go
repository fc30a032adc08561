// Package debug holds the ops that check and print values while a graph runs.
package debug

import (
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Assert", New: newAssert},
		op.Def{Name: "Print", New: newPrint},
		op.Def{Name: "PrintV2", New: newPrintV2},
		op.Def{Name: "Timestamp", New: op.Fixed(op.ShapesScalar, runTimestamp)},
	)
}

func scalarFirst(s *op.Shapes) {
	s.Ranked(0, 0)
}

// appendData appends the start of each tensor in brackets.
func appendData(text []byte, data []*tensor.Tensor, summarize int, separator string) []byte {
	for i, t := range data {
		if i > 0 {
			text = append(text, separator...)
		}
		text = append(textual.AppendHead(append(text, '['), t, summarize), ']')
	}
	return text
}

func newAssert(a *op.Attrs) op.Kernel {
	summarize := a.Int("summarize")
	return op.Kernel{Shape: scalarFirst, Run: func(c *op.Call) {
		if op.In[bool](c, 0)[0] {
			return
		}
		status.Refusef("assertion failed: %s", appendData(nil, c.Inputs()[1:], summarize, " "))
	}}
}

func newPrint(a *op.Attrs) op.Kernel {
	message, firstN, summarize := a.String("message"), a.Int("first_n"), a.Int("summarize")
	var runs atomic.Int64
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		c.SetOut(0, c.In(0))
		if firstN < 0 || runs.Add(1) <= int64(firstN) {
			// A closed stream must not fail the computation.
			_, _ = os.Stderr.Write(append(appendData([]byte(message), c.Inputs()[1:], summarize, ""), '\n'))
		}
	}}
}

func newPrintV2(a *op.Attrs) op.Kernel {
	name, end := a.String("output_stream"), a.String("end")
	path, toFile := strings.CutPrefix(name, "file://")
	stream := &os.Stderr
	switch name {
	case "stdout":
		stream = &os.Stdout
	case "stderr", "log(info)", "log(warning)", "log(error)":
	default:
		if !toFile {
			status.Refusef(
				"output_stream is %q, and must be stdout, stderr, log(info), log(warning), log(error) or file://PATH", name)
		}
	}
	return op.Kernel{Shape: scalarFirst, Run: func(c *op.Call) {
		text := op.In[string](c, 0)[0] + end
		if toFile {
			status.Check(c.Env.Files.Append(path, text))
		} else if !tellListeners(text) {
			_, _ = io.WriteString(*stream, text) // A closed stream must not fail the computation.
		}
	}}
}

func runTimestamp(c *op.Call) {
	op.Out[float64](c, 0)[0] = float64(time.Now().UnixMicro()) / 1e6
}
