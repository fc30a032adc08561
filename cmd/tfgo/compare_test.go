package main

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"libtfgo/cmd/tfgo/internal/accuracy"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
)

func TestThePrecisionComesFromTheFlagOrTheEnvironment(t *testing.T) {
	inFolder(t, files{"g.pbtxt": frozen})
	for variable, trials := range map[string][]trial{
		"": {
			{line: "bench g.pbtxt --runs 1", out: "Precision float32\n"},
			{line: "bench g.pbtxt --runs 1 --precision int8 --json", out: `"precision":"int8"`},
			{line: "profile g.pbtxt --precision bfloat16", out: "Precision bfloat16\n"},
			{line: "run g.pbtxt --precision int4", code: 2, err: "it must be float32, bfloat16 or int8"},
		},
		"int8": {
			{line: "profile g.pbtxt --json", out: `"precision":"int8"`},
			{line: "bench g.pbtxt --runs 1 --precision float32", out: "Precision float32\n"},
			{line: "bench g.pbtxt --runs 1 --compare", out: "\nfloat32 …\nbfloat16 …\nint8 "},
		},
		"half": {
			{line: "run g.pbtxt --value x=[1,2]", code: 1, err: `TFGO_PRECISION is "half"`},
			{line: "run g.pbtxt --value x=[1,2] --precision int8 --json", out: "[[2.0, 6.0]]"},
		},
	} {
		t.Setenv("TFGO_PRECISION", variable)
		for _, c := range trials {
			c.check(t)
		}
	}
}

func TestBenchComparesThePrecisions(t *testing.T) {
	common := files{"g.pbtxt": frozen, "a.json": "[[1, 2], [3, 1]]", "b.json": "[[5, 6]]", "nan.json": `[["NaN", 1]]`}
	checkAll(t, common, []trial{
		{
			line: "bench g.pbtxt a.json b.json --compare --runs 1 --warmup 0",
			out:  "precision p50, ms speed-up memory held largest error same top class\nfloat32 …1.00x …0% 100.0% (3 of 3)\n",
		},
		{line: "bench g.pbtxt --compare --duration 1ns --concurrency 2", out: "\nint8 …Generated inputs say little"},
		{line: "bench g.pbtxt nan.json --compare --runs 1", out: "\nint8 …0% -\n"},
		{line: "bench m --compare --runs 1", files: echo("x int32 -1,2"), out: "\nint8 …- -\n"},
		{line: "bench m --compare --runs 1 --json", files: echo("x int32 -1,2"), out: `"max_relative_error":null`},
		{line: "bench g.pbtxt --compare --precision int8", code: 2, err: "either --precision or --compare"},
		{line: "bench g.pbtxt gone --compare", code: 1, err: "gone: no such file"},
		{line: "bench demo --value file=text --compare", code: 1, err: "in float32: …DecodeImage"},
	})
}

func TestComparingTheDemoGivesEachPrecisionItsOwnFigures(t *testing.T) {
	inFolder(t)
	var r compareReport
	status.Check(json.Unmarshal([]byte(tfgo(t, "bench demo samples --compare --runs 2 --json", "").out), &r))
	if len(r.Precisions) != len(layer.PrecisionNames) || r.Precision != "" || *r.Precisions[0].MaxError != 0 {
		t.Fatalf("the report is %+v", r)
	}
	for i, got := range r.Precisions {
		speedup := r.Precisions[0].LatencyMs.P50 / got.LatencyMs.P50
		if got.Precision != layer.PrecisionNames[i] || got.Runs != 2 || got.Speedup != speedup || got.HeldBytes <= 0 ||
			*got.MaxError > 0.25 || len(got.Outputs) != 1 || got.Outputs[0].Name != "probability" {
			t.Errorf("row %d is %+v", i, got)
		}
	}
}

func TestEachPrecisionIsJudgedByTheReferenceAndHoldsOnlyItsOwnMemory(t *testing.T) {
	inFolder(t, files{"g.pbtxt": frozen, "x.json": "[[1, 2]]"})
	f := benchFlags{concurrency: 1}
	command := &cobra.Command{}
	command.SetContext(t.Context())
	f.addFlags(command, "")
	f.runs, f.batch = 1, 10_000
	c := &comparison{workload: status.Must(f.openInputs(command, []string{"g.pbtxt", "x.json"})), bench: &f}
	defer c.close()
	first := status.Must(c.measure(layer.Float32))
	c.reference[0][0].Values[0] = 8 // The model gives 2, beside a 6.
	second := status.Must(c.measure(layer.Float32))
	if *second.MaxError != 0.75 || second.Agreeing != f.batch-1 || second.Rows != f.batch {
		t.Errorf("the error is %v, and %d of %d agree", *second.MaxError, second.Agreeing, second.Rows)
	}
	if second.HeldBytes != first.HeldBytes || first.HeldBytes <= 0 {
		t.Errorf("the same model held %d bytes, and then %d", first.HeldBytes, second.HeldBytes)
	}
}

func TestARowHasTheWorstErrorAndAllClassesOfItsOutputs(t *testing.T) {
	var r precisionReport
	for _, c := range []struct {
		got                 []float64
		err, classes, field string
	}{
		{[]float64{1, 4.5}, "12.5%", "100.0% (1 of 1)", `"max_relative_error":0.125,`},
		{[]float64{1, 4}, "12.5%", "100.0% (2 of 2)", `"max_relative_error":0,`},
		{[]float64{1, math.NaN()}, "infinite", "66.6% (2 of 3)", `"max_relative_error":"Infinity",`},
	} {
		var tally accuracy.Tally
		shape := tensor.Shape{2}
		tally.Add(accuracy.Sample{Shape: shape, Values: []float64{1, 4}}, accuracy.Sample{Shape: shape, Values: c.got})
		r.addOutput("y", &tally)
		encoded := string(status.Must(json.Marshal(r)))
		if r.errorText() != c.err || r.agreementText() != c.classes || !strings.Contains(encoded, c.field) {
			t.Errorf("after %v: got %s, %s and %s", c.got, r.errorText(), r.agreementText(), encoded)
		}
	}
}
