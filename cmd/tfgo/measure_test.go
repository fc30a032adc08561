package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/observe/profiler"
)

func TestBenchMakesOrTakesItsInputs(t *testing.T) {
	checkAll(t, files{"g.pbtxt": frozen, "x.json": "[[1, 2], [3, 4], [5, 6]]"}, []trial{
		{
			line: "bench g.pbtxt --runs 5",
			out:  "Input x: float32 [1, 2], generated\n…5 runs in…Latency, ms p50…Throughput…Peak memory",
		},
		{line: "bench g.pbtxt --duration 1ns --batch 8 --threads 1", out: "[8, 2], generated\nThreads 1,…1 run in"},
		{line: "bench g.pbtxt x.json --runs 1", out: "[3, 2], given"},
		{line: "bench g.pbtxt x=x.json --runs 1 --batch 4", out: "[4, 2], given"},
		{line: "bench demo samples --runs 1 --warmup 0", out: "file: string [], given"},
		{line: "bench m a=x.json --runs 1", files: echo("a float -1,2", "b int64 -1"), out: "b: int64 [3], generated"},
		{line: "bench m --shape x=2,5 --runs 1", files: echo("x bool -1,-1"), out: "x: bool [2, 5], generated"},
		{line: "bench m", files: echo("x float -1,-1,3"), code: 2, err: "--shape x=1,SIZE,3"},
		{line: "bench g.pbtxt --shape 1,3", code: 2, err: "cannot have that shape"},
		{line: "bench g.pbtxt --shape 1,2 --batch 4", code: 2, err: "starts with 1, and --batch is 4"},
		{line: "bench demo", code: 2, err: "cannot be generated"},
		{
			line: "bench m --batch 2", files: echo("x float 1,3"), code: 2,
			err: "--batch needs an input whose first size is not fixed",
		},
		{line: "bench g.pbtxt --runs 0", code: 2, err: "a whole number from 1"},
		{line: "bench g.pbtxt --runs 1 --duration 1s", code: 2, err: "either --runs or --duration"},
		{line: "bench g.pbtxt x.json gone", code: 1, err: "gone: no such file"},
		{line: "bench demo --value file=text --warmup 0 --concurrency 2", code: 1, err: "DecodeImage"},
	})
}

func TestBenchReportsFiguresThatAgree(t *testing.T) {
	inFolder(t, files{"g.pbtxt": frozen})
	var r benchReport
	status.Check(json.Unmarshal([]byte(tfgo(t, "bench g.pbtxt --runs 50 --batch 4 --concurrency 3 --json", "").out), &r))
	if l := r.LatencyMs; r.Runs != 50 || r.Batch != 4 ||
		math.Abs(r.ExamplesPerSecond*r.Seconds-200) > 1e-6 || l.Min <= 0 || l.Max < l.P50 ||
		r.PeakResidentBytes < 1<<20 || r.PeakTensorBytes == 0 {
		t.Errorf("the report is %+v", r)
	}
}

func TestPercentilesAreTimesThatWereSeen(t *testing.T) {
	var times []time.Duration
	for ms := 200; ms > 0; ms-- {
		times = append(times, time.Duration(ms)*time.Millisecond)
	}
	if got, want := summarize(times), (latencyReport{1, 100.5, 100, 180, 198, 200}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := summarize(times[:1]), (latencyReport{1, 1, 1, 1, 1, 1}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheCostOfAnOpLeavesOutThoseInsideIt(t *testing.T) {
	event := func(kind profiler.Kind, opType string, start, length time.Duration) profiler.Event {
		return profiler.Event{
			Kind: kind, Type: opType, Name: fmt.Sprint(start), Start: start * time.Millisecond,
			Duration: length * time.Millisecond,
		}
	}
	recorded := &profiler.Profile{Lines: []profiler.Line{{Events: []profiler.Event{
		event(profiler.Run, "SessionRun", 0, 30), event(profiler.Op, "While", 0, 16), event(profiler.Op, "MatMul", 1, 6),
		event(profiler.Op, "MatMul", 7, 8), event(profiler.Op, "Neg", 16, 4),
	}}}}
	rows, others := topCosts(costs(recorded, 2, false), 2)
	if got, want := fmt.Sprint(rows, *others), "[{MatMul  1 7 70} {Neg  0.5 2 20}] {  0.5 1 10}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestProfileListsOpsAndWritesTraces(t *testing.T) {
	inFolder(t, files{"x.png": contentsOf(filepath.Join(examples, "classify/samples/bag.png"))})
	for _, c := range []trial{
		{
			line: "profile demo x.png --top 0 --runs 2 --trace t.json --logdir logs",
			out:  "2 runs of…Trace t.json…--logdir logs…ms/run share calls/run op\n…% 1 DecodeImage\n",
		},
		{line: "profile demo x.png --top 1 --by node", out: "op node\n…(all others)"},
		{line: "profile demo x.png --top 0 --json", out: `"runs":10…{"type":"DecodeImage","calls_per_run":1,`},
		{line: "profile demo x.png --trace x.png", code: 2, err: "is one of the inputs"},
		{line: "profile demo x.png --trace /dev/full", code: 1, out: "ms/run", err: "no space left"},
	} {
		c.check(t)
	}
	if trace := contentsOf("t.json"); !json.Valid([]byte(trace)) || strings.Count(trace, `"name":"DecodeImage"`) != 2 {
		t.Errorf("the trace is %.500s", trace)
	}
	var space profilerpb.XSpace
	saved := status.Must(filepath.Glob("logs/plugins/profile/*/*.xplane.pb"))
	status.Check(proto.Unmarshal([]byte(contentsOf(saved[0])), &space))
	if !strings.Contains(space.String(), ":DecodeImage") {
		t.Errorf("TensorBoard's file is %.500v", space.String())
	}
}
