package output

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"libtfgo/cmd/tfgo/internal/jsonarray"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Result is the outcome of one run.
type Result struct {
	// Input is the file that the run was made for, or "". Line is where in it, if it holds several items.
	Input string
	Line  int
	// Alone is set if there is no other run.
	Alone bool
	// Names has an entry for each of Outputs, and for each of Files once they are saved.
	Names   []string
	Outputs []*tensor.Tensor
	Files   []string
	Err     error
}

// Label names the run in a message.
func (r Result) Label() string {
	label := text.Printable(r.Input)
	if r.Input == "-" {
		label = "standard input"
	}
	if r.Line > 0 {
		label += ":" + strconv.Itoa(r.Line)
	}
	return label
}

// JSON returns the result as one line.
func (r Result) JSON() (line []byte, err error) {
	defer status.Catch(&err)
	quote := func(s string) []byte { return status.Must(text.JSON(s)) }
	line = []byte("{")
	if r.Input != "" {
		line = fmt.Appendf(line, `"input": %s, `, quote(r.Input))
	}
	if r.Line > 0 {
		line = fmt.Appendf(line, `"line": %d, `, r.Line)
	}
	switch {
	case r.Err != nil:
		return fmt.Appendf(line, "\"error\": %s}\n", quote(r.Err.Error())), nil
	case r.Files != nil:
		line = append(line, `"files": {`...)
	default:
		line = append(line, `"outputs": {`...)
	}
	for i, name := range r.Names {
		if i > 0 {
			line = append(line, ", "...)
		}
		line = fmt.Appendf(line, "%s: ", quote(name))
		if r.Files != nil {
			line = append(line, quote(r.Files[i])...)
		} else if line, err = jsonarray.Append(line, r.Outputs[i], 0); err != nil {
			return nil, fmt.Errorf("the output %q: %w", name, err)
		}
	}
	return append(line, "}}\n"...), nil
}

// Text returns the result for people. If most is positive, it leaves out the elements after that many, and reports
// that.
func (r Result) Text(most int) (out []byte, shortened bool, err error) {
	defer status.Catch(&err)
	indent, width := "", 0
	if !r.Alone {
		out, indent = fmt.Appendf(out, "%s\n", r.Label()), "  "
	}
	for _, name := range r.Names {
		width = max(width, utf8.RuneCountInString(text.Printable(name)))
	}
	for i, t := range r.Outputs {
		out = fmt.Appendf(out, "%s%-*s  ", indent, width, text.Printable(r.Names[i]))
		if t.Rank() > 0 {
			out = fmt.Appendf(out, "%s  ", model.Describe(t))
		}
		if r.Files != nil {
			out = fmt.Appendf(out, "-> %s\n", text.Printable(r.Files[i]))
			continue
		}
		if out, err = jsonarray.Append(out, t, most); err != nil {
			return nil, false, fmt.Errorf("the output %q: %w", r.Names[i], err)
		}
		if most > 0 && t.Count() > most {
			out, shortened = append(out, largest(t)...), true
		}
		out = append(out, '\n')
	}
	return out, shortened, nil
}

// largest points to the winner among a classifier's scores, which a shortened list may not show.
func largest(t *tensor.Tensor) string {
	if !t.DType().Is(tensor.Floats) || t.Count() != t.Dim(-1) {
		return ""
	}
	wide := model.Cast(t, tensor.Float64)
	defer wide.Release()
	at, best := 0, math.Inf(-1)
	for i, x := range tensor.Data[float64](wide) {
		if x > best || math.IsNaN(x) && !math.IsNaN(best) {
			at, best = i, x
		}
	}
	return fmt.Sprintf("  largest: %.6g at %d", best, at)
}
