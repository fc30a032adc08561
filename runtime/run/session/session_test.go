package session_test

import (
	"slices"
	"strings"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

type feeds = sessiontest.Feeds

func TestABadRunLeavesTheSessionUsable(t *testing.T) {
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	y := b.Op("MatMul", x, optest.Iota(2, 1))
	b.Fails(status.InvalidArgument, "you must feed", nil, y)
	b.Fails(status.InvalidArgument, "must be float, got int32", feeds{x: optest.Ints(1)}, y)
	b.Fails(status.InvalidArgument, "[1,3]", feeds{x: optest.Iota(1, 3)}, y)
	b.Fails(status.InvalidArgument, "no output 1", nil, y.Node.Out(1))
	b.Fails(status.InvalidArgument, "another graph", nil, sessiontest.New(t).Input(tensor.Bool))
	b.Fails(status.InvalidArgument, "GPU", nil, b.Op("Neg", optest.Int(1), sessiontest.Device("/device:GPU:0")))
	b.Gives(optest.Iota(1, 1), feeds{x: optest.Shaped(optest.Floats(0, 0), 1, 2), y: optest.Iota(1, 1)}, y)
	b.Session.Close()
	b.Fails(status.Cancelled, "closed", nil, y)
}

func TestClosingEndsARunThatWaits(t *testing.T) {
	b := sessiontest.New(t)
	types := optest.Attrs{"component_types": []tensor.DType{tensor.Int32}}
	run, ended := sessiontest.Request(nil, b.Op("QueueDequeueV2", b.Op("FIFOQueueV2", types), types)), make(chan error)
	go func() {
		_, _, err := b.Session.Run(run)
		ended <- err
	}()
	b.Session.Close()
	b.Refuses(<-ended, status.Cancelled, "closed")
}

func TestRunsOfOneNodeShareItsState(t *testing.T) {
	b := sessiontest.New(t)
	random := b.Op("RandomUniform", optest.Ints(4), optest.Attrs{"dtype": tensor.Float32, "seed": 1, "seed2": 2})
	first, second := b.Fetch(nil, random), b.Fetch(nil, b.Op("Identity", random))
	if slices.Equal(first.Bytes(), second.Bytes()) {
		t.Error("a second fetch started the sequence again")
	}
}

func TestTracingGivesEachNodeUnderItsDevice(t *testing.T) {
	b := sessiontest.New(t)
	x := b.Input(tensor.Int32)
	run := sessiontest.Request(feeds{x: optest.Int(1)}, b.Op("Neg", b.Op("Abs", x), sessiontest.Device("/cpu:1")))
	run.Options = &tfpb.RunOptions{TraceLevel: tfpb.RunOptions_FULL_TRACE}
	_, metadata, err := b.Session.Run(run)
	b.Check(err)
	var got []string
	for _, device := range metadata.StepStats.DevStats {
		for _, node := range device.NodeStats {
			got = append(got, device.Device[strings.LastIndex(device.Device, "CPU"):]+" "+node.NodeName)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, []string{"CPU:0 Abs_1", "CPU:1 Neg_2"}) {
		t.Errorf("traced %q", got)
	}
}

func TestAPartialRunRunsEachNodeOnce(t *testing.T) {
	b := sessiontest.New(t)
	v, x, y := b.Variable(optest.Floats(0)), b.Input(tensor.Float32), b.Input(tensor.Float32)
	total := b.Read(v, sessiontest.After{b.Op("AssignAddVariableOp", v, x).Node})
	product := b.Op("Mul", total, y)
	name, err := b.Session.SetUpPartialRun(graph.Request{
		Feeds: []graph.Output{x, y}, Fetches: []graph.Output{total, product},
	})
	b.Check(err)
	step := func(given feeds, fetch graph.Output) ([]*tensor.Tensor, error) {
		run := sessiontest.Request(given, fetch)
		return b.Session.PartialRun(name, run.Request, run.Values)
	}
	_, err = step(feeds{x: optest.Floats(2)}, product)
	b.Refuses(err, status.InvalidArgument, "feeds given so far")
	optest.Equal(t, status.Must(step(feeds{x: optest.Floats(2)}, total))[0], optest.Floats(2), 0)
	_, err = step(feeds{x: optest.Floats(2)}, product)
	b.Refuses(err, status.InvalidArgument, "has been fed")
	optest.Equal(t, status.Must(step(feeds{y: optest.Floats(5)}, product))[0], optest.Floats(10), 0)
	_, err = step(nil, product)
	b.Refuses(err, status.InvalidArgument, "has ended")
	b.Gives(optest.Floats(2), nil, b.Read(v))
}

func TestADeepChainRuns(t *testing.T) {
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	y, one := x, b.Const(tensor.Scalar[float32](1))
	for range 20_000 {
		y = b.Op("AddV2", y, one)
	}
	b.Gives(optest.Floats(20_001), feeds{x: optest.Floats(1)}, y)
}
