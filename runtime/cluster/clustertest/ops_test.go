package clustertest

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/eager"
)

// bothWays runs a test on two workers, with a synchronous executor and with an asynchronous one.
func bothWays(t *testing.T, test func(*fixture)) {
	for name, async := range map[string]bool{"sync": false, "async": true} {
		options := usual
		options.Async = async
		t.Run(name, func(t *testing.T) { test(newFixture(t, 2, options)) })
	}
}

func TestTensorsTravelInEveryDirection(t *testing.T) {
	bothWays(t, func(f *fixture) {
		for _, value := range []*tensor.Tensor{
			tensor.Scalar(int64(-7)), tensor.Of[float64](tensor.Shape{0, 3}), tensor.Vector(true, false),
			tensor.Vector(complex64(2i)),
			tensor.Vector("", "a\x00b", strings.Repeat("long", 50_000)), tensor.Vector(slices.Repeat([]bool{true}, 40_000)...),
			tensor.Of(tensor.Shape{3, 50_000}, slices.Repeat([]int16{1, -2, 3}, 50_000)...),
		} {
			far := f.copy(f.run(on(0), "Identity", f.local(value)), on(1))
			shape, err := far.Shape()
			f.must(err)
			if !shape.Equal(value.Shape()) || far.Location().FullName != on(1) {
				f.t.Fatalf("%v became %v on %s", value, shape, far.Location().FullName)
			}
			back, err := f.run(here, "Identity", f.run(on(0), "Identity", far)).Tensor()
			f.must(err)
			if !proto.Equal(status.Must(back.Proto()), status.Must(value.Proto())) {
				f.t.Fatalf("%v changed on the way", value)
			}
		}
	})
}

func TestALongChainOfOpsKeepsItsOrder(t *testing.T) {
	bothWays(t, func(f *fixture) {
		one := f.floats(1)
		sum := one
		for range 999 {
			sum = f.run(on(0), "AddV2", sum, one)
		}
		f.must(sum.Wait())
		f.expect(sum, 1000)
	})
}

func TestAListTravels(t *testing.T) {
	f, ofFloats := newFixture(t, 2, usual), attrs{"element_dtype": tensor.Float32}
	scalars := f.local(tensor.Vector[int32]())
	list := f.run(on(0), "TensorListFromTensor", f.floats(1, 2, 3), scalars)
	f.expect(f.all(on(1), "TensorListStack", ofFloats, list, scalars)[0], 1, 2, 3)
}

func TestOpsFollowTheirVariable(t *testing.T) {
	bothWays(t, func(f *fixture) {
		for _, name := range []string{"weights", anonymous} {
			v := f.variable(on(1), name, 1, 2)
			before := f.read(v)
			f.all(on(0), "AssignAddVariableOp", nil, v, f.floats(10, 10))
			f.expect(f.read(v), 11, 12)
			f.expect(before, 1, 2)
			home := f.copy(v, here)
			_, err := home.Tensor()
			f.must(err)
			f.expect(f.read(f.local(status.Must(home.Tensor()).Retain())), 11, 12)
		}
		f.expect(f.read(f.variable(on(1), "weights")), 11, 12)
	})
}

func TestAFailedOpCostsOnlyItsOutputs(t *testing.T) {
	f := newFixture(t, 1, usual)
	kept := f.run(on(0), "Neg", f.floats(1))
	failed := f.run(on(0), "AddV2", f.floats(1, 2), f.floats(1, 2, 3))
	_, err := failed.Shape()
	f.fails(err, status.InvalidArgument, "[2]")
	f.fails(f.outcome(on(0), "Neg", failed), status.InvalidArgument, "AddV2")
	f.expect(f.run(on(0), "Neg", kept), 1)
	_, err = f.try("", "AssignAddVariableOp", nil, f.variable(on(0), "unset"), kept)
	f.fails(err, status.NotFound, "unset")
	f.fails(f.outcome(on(1), "Neg", kept), status.InvalidArgument, "task:1")
}

func TestAnAsynchronousExecutorLearnsOfRemoteErrors(t *testing.T) {
	f := newFixture(t, 1, usual)
	f.thread.SetExecutor(f.Context, eager.NewExecutor(true))
	f.all("", "AssignAddVariableOp", nil, f.variable(on(0), "unset"), f.floats(1))
	f.fails(f.AsyncWait(&f.thread), status.NotFound, "unset")
	f.expect(f.run(on(0), "Neg", f.floats(1)), -1)
}

func TestReleasedHandlesAndMirrorsAreFreedOnTheWorker(t *testing.T) {
	f := newFixture(t, 2, usual)
	for range 4 {
		f.run(on(1), "Neg", f.run(on(0), "Neg", f.large()))
	}
	f.must(f.AsyncWait(nil))
	for i, w := range f.workers {
		if held := w.held(); held < 8*megabyte {
			t.Fatalf("worker %d holds only %d bytes", i, held)
		}
	}
	f.release()
	Eventually(t, "the workers hold nothing", func() bool { return f.workers[0].held()+f.workers[1].held() == 0 })
}

// megabytes returns the whole megabytes that go into and out of a worker while body runs.
func (f *fixture) megabytes(worker int, body func()) [2]int64 {
	f.must(f.AsyncWait(&f.thread))
	r := f.workers[worker].relay
	in, out := r.in.Load(), r.out.Load()
	body()
	f.must(f.AsyncWait(&f.thread))
	return [2]int64{(r.in.Load() - in) / megabyte, (r.out.Load() - out) / megabyte}
}

func TestMirroringSavesBytes(t *testing.T) {
	bothWays(t, func(f *fixture) {
		for policy, copies := range map[eager.Mirroring]int64{eager.MirrorAll: 1, eager.MirrorNone: 3} {
			f.thread.SetMirroring(f.Context, policy)
			local, far := f.large(), f.run(on(0), "Neg", f.large())
			for _, c := range []struct {
				input eager.Value
				where string
				want  [2]int64
			}{{local, on(0), [2]int64{copies, 0}}, {far, here, [2]int64{0, copies}}, {far, on(1), [2]int64{0, copies}}} {
				got := f.megabytes(0, func() {
					for range 3 {
						f.run(c.where, "Neg", c.input)
					}
				})
				if got != c.want {
					f.t.Errorf("with policy %d, three ops on %s moved %v megabytes, want %v", policy, c.where, got, c.want)
				}
			}
		}
	})
}

func TestThreadsShareAWorker(t *testing.T) {
	f := newFixture(t, 2, usual)
	counter, one := f.variable(on(0), "counter", 0), f.run(on(1), "Neg", f.floats(-1))
	var threads sync.WaitGroup
	for range 8 {
		threads.Go(func() {
			own := &fixture{t: t, Context: f.Context}
			defer own.release()
			for range 25 {
				own.all("", "AssignAddVariableOp", nil, counter, own.run(here, "Abs", one))
			}
		})
	}
	threads.Wait()
	f.expect(f.read(counter), 200)
}
