package main

import (
	"encoding/json"
	"fmt"
	"math"

	"libtfgo/cmd/tfgo/internal/accuracy"
)

// compareReport is what tfgo bench --compare prints. The times in its setup are those of float32.
type compareReport struct {
	setupReport
	Concurrency int               `json:"concurrency"`
	Precisions  []precisionReport `json:"precisions"`
}

// precisionReport is a row of the table. Its accuracy is the worst error and the sum of the rows of all its outputs.
type precisionReport struct {
	Precision string        `json:"precision"`
	Runs      int           `json:"runs"`
	LatencyMs latencyReport `json:"latency_ms"`
	Speedup   float64       `json:"speedup"`
	HeldBytes int64         `json:"held_bytes"`
	accuracyReport
	Outputs []outputAccuracy `json:"outputs,omitempty"`
}

type outputAccuracy struct {
	Name string `json:"name"`
	accuracyReport
}

type accuracyReport struct {
	// MaxError is nil if no output is of floats.
	MaxError *relativeError `json:"max_relative_error"`
	Rows     int            `json:"top_class_rows"`
	Agreeing int            `json:"top_class_agreeing"`
}

// relativeError may be infinite, which JSON gets in the same form as in an output.
type relativeError float64

// MarshalJSON writes a number, or "Infinity".
func (e relativeError) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(e), 1) {
		return json.Marshal("Infinity")
	}
	return json.Marshal(float64(e))
}

// add appends a precision. Its speed-up is over the first.
func (r *compareReport) add(measured precisionReport) {
	measured.Speedup = 1
	if len(r.Precisions) > 0 && measured.LatencyMs.P50 > 0 {
		measured.Speedup = r.Precisions[0].LatencyMs.P50 / measured.LatencyMs.P50
	}
	r.Precisions = append(r.Precisions, measured)
}

func (r *precisionReport) addOutput(name string, tally *accuracy.Tally) {
	own := accuracyReport{new(relativeError(tally.RelativeError())), tally.Rows, tally.Agreeing}
	r.Outputs = append(r.Outputs, outputAccuracy{name, own})
	if r.MaxError == nil || *own.MaxError > *r.MaxError {
		r.MaxError = own.MaxError
	}
	r.Rows += own.Rows
	r.Agreeing += own.Agreeing
}

func (r compareReport) describe(p *page) {
	r.setupReport.describe(p)
	p.row()
	p.row("precision", "p50, ms", "speed-up", "memory held", "largest error", "same top class")
	for _, each := range r.Precisions {
		p.row(each.Precision, fmt.Sprintf("%.3f", each.LatencyMs.P50), fmt.Sprintf("%.2fx", each.Speedup),
			byteSize(each.HeldBytes), each.errorText(), each.agreementText())
	}
	if r.hasGeneratedInputs() {
		p.row()
		p.row("Generated inputs say little about accuracy. Give files like those that the model will see.")
	}
}

func (r accuracyReport) errorText() string {
	switch {
	case r.MaxError == nil:
		return "-"
	case math.IsInf(float64(*r.MaxError), 1):
		return "infinite"
	}
	return fmt.Sprintf("%.3g%%", 100**r.MaxError)
}

func (r accuracyReport) agreementText() string {
	if r.Rows == 0 {
		return "-"
	}
	tenthsOfPercent := 1000 * r.Agreeing / r.Rows // Rounded down, so that 100% means all.
	return grouped("%.1f%% (%d of %d)", float64(tenthsOfPercent)/10, r.Agreeing, r.Rows)
}
