package clustertest

import (
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/op"
)

func (f *fixture) expectAlive(worker int, want bool) {
	f.t.Helper()
	if alive, err := f.cluster().IsAlive(on(worker)); err != nil || alive != want {
		f.t.Fatalf("worker %d is alive: %v, %v; want %v", worker, alive, err, want)
	}
}

func TestWorkersComeAndGo(t *testing.T) {
	f := unconnected(t, 2, usual, wire.TLSFiles{})
	f.must(server.Lead(f.Context, f.members(1), f.files))
	f.define("square", "x", "n:y:0", node("n", "Square", "x", ""))
	v := f.variable(on(0), anonymous, 3)
	f.must(f.cluster().Lead(f.members(2)))
	added := f.run(on(1), "square", f.read(v))
	f.expect(f.run(on(0), "Neg", added), -9)
	f.must(f.cluster().Lead(f.members(1)))
	f.fails(f.outcome(on(1), "Neg", f.floats(1)), status.InvalidArgument, "task:1")
	f.fails(f.outcome(here, "Neg", added), status.Aborted, "removed")
	f.expect(f.read(v), 3)
	_, err := f.cluster().IsAlive(on(1))
	f.fails(err, status.InvalidArgument, "task:1")
}

func TestAKilledWorkerIsReplaced(t *testing.T) {
	f := newFixture(t, 2, usual)
	f.define("hop", "x", "n:y:0", node("n", "Neg", "x", on(0)))
	lost, v := f.run(on(1), "hop", f.floats(1)), f.variable(on(1), anonymous, 5)
	f.must(f.AsyncWait(nil))
	f.workers[0].Signal(syscall.SIGSTOP)
	underWay := f.run(on(0), "Neg", lost)
	f.workers[0].Kill()
	f.fails(underWay.Wait(), status.Unavailable, "")
	f.expectAlive(0, false)
	f.fails(f.outcome(on(0), "Neg", lost), status.Unavailable, "")
	f.expect(f.read(v), 5)

	f.start(0)
	Eventually(t, "the new worker answers", func() bool { return status.Must(f.cluster().IsAlive(on(0))) })
	f.fails(f.outcome(on(0), "Neg", lost), status.Aborted, "restarted")
	f.must(f.cluster().Lead(f.members(2)))
	f.fails(f.outcome(on(0), "Neg", lost), status.Aborted, "replaced")
	f.expect(f.run(on(1), "hop", f.read(v)), -5)
}

func TestAFailedChangeLeavesTheClusterAsItWas(t *testing.T) {
	f := unconnected(t, 2, usual, wire.TLSFiles{})
	f.must(server.Lead(f.Context, f.members(1), f.files))
	v, grown := f.variable(on(0), anonymous, 3), f.members(2)
	f.workers[1].Kill()
	grown.Timeout = time.Second
	f.fails(f.cluster().Lead(grown), status.DeadlineExceeded, "task:1")
	grown.Def.Cluster.Job[0].Tasks[1], grown.Timeout = f.workers[0].address, 0
	f.fails(f.cluster().Lead(grown), status.InvalidArgument, "another task")
	f.must(f.cluster().Lead(f.members(1)))
	f.expect(f.read(v), 3)
}

func TestAFrozenWorkerFailsItsCallsAlone(t *testing.T) {
	t.Setenv("TFGO_PEER_TIMEOUT", "3")
	f := newFixture(t, 2, usual)
	kept := f.run(on(0), "Neg", f.floats(1))
	f.must(f.AsyncWait(nil))
	f.workers[0].Signal(syscall.SIGSTOP)
	stuck := f.run(on(0), "Neg", kept)
	f.expect(f.run(on(1), "Neg", f.floats(2)), -2)
	shape, unknown := stuck.Shape()
	err := stuck.Wait()
	f.workers[0].Signal(syscall.SIGCONT)
	f.must(unknown)
	if !shape.Equal(tensor.Shape{1}) {
		t.Errorf("the shape was foreseen as %v", shape)
	}
	f.fails(err, status.Unavailable, "")
	f.expect(f.run(on(0), "Neg", kept), 1)
}

// The pause outlasts the first probe's start, a quarter of the timeout, and the tensors outgrow every buffer on the
// way.
func TestASlowWorkerLosesNothing(t *testing.T) {
	t.Setenv("TFGO_PEER_TIMEOUT", "8")
	options := usual
	options.Async = true
	f := newFixture(t, 1, options)
	w, sum := f.workers[0], f.run(on(0), "Identity", f.large())
	f.must(f.AsyncWait(&f.thread))
	w.Signal(syscall.SIGSTOP)
	for range 40 {
		sum = f.run(on(0), "AddV2", sum, f.large())
	}
	total, waited := f.run(on(0), "Max", sum, f.local(tensor.Scalar[int32](0))), make(chan error)
	go func() { waited <- total.Wait() }()
	select {
	case err := <-waited:
		t.Fatalf("the wait ended with %v while the worker stood still", err)
	case <-time.After(2200 * time.Millisecond):
	}
	w.Signal(syscall.SIGCONT)
	f.must(<-waited)
	f.expect(total, 41)
}

func TestAKilledClientLeavesNothing(t *testing.T) {
	const keepAlive = 3
	f, doomed := unconnected(t, 1, usual, wire.TLSFiles{}), newChild(t)
	var id uint64
	f.must(doomed.ask("Lead", Role{Def: status.Must(proto.Marshal(f.members(1).Def)), KeepAlive: keepAlive}, &id))
	time.Sleep(keepAlive*time.Second + 500*time.Millisecond)
	if held := f.workers[0].held(); held < 2*megabyte {
		t.Fatalf("the worker holds %d bytes for a client that is only idle", held)
	}
	doomed.Kill()
	f.must(server.Lead(f.Context, f.members(1), f.files))
	Eventually(t, "the worker holds nothing", func() bool { return f.workers[0].held() == 0 })
	f.fails(f.dial(0, f.files).call("KeepAlive", &clusterpb.KeepAliveRequest{ContextId: id}), status.Aborted, "expired")
	f.expect(f.run(on(0), "Neg", f.floats(1)), -1)
}

// ImmutableConst gets a kernel that leaves its output unwritten, so that a huge tensor takes no memory.
func init() {
	op.Register(op.Def{Name: "ImmutableConst", New: func(a *op.Attrs) op.Kernel {
		a.Ignore("memory_region_name")
		shape := a.Shape("shape")
		return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
			c.Allocate(0, shape.Dims...)
		}}
	}})
}

func TestATensorTooLargeForAMessageIsRefusedWithItsSize(t *testing.T) {
	f, shape := newFixture(t, 2, usual), tensor.Shape{2, 1 << 30}
	f.fails(f.outcome(on(0), "Identity", f.local(status.Must(tensor.New(tensor.Uint8, shape)))), status.ResourceExhausted,
		"takes 2147483648 bytes")
	far := f.all(on(0), "ImmutableConst", attrs{
		"dtype": tensor.Uint8, "shape": tensor.Ranked(shape), "memory_region_name": "",
	})[0]
	for _, where := range []string{here, on(1)} {
		f.fails(f.outcome(where, "Identity", far), status.ResourceExhausted, "takes 2147483648 bytes")
	}
	f.expect(f.run(on(1), "Neg", f.run(on(0), "Neg", f.floats(1))), 1)
}

func TestAnOpThatWaitsIsNotTakenForAFrozenWorker(t *testing.T) {
	t.Setenv("TFGO_PEER_TIMEOUT", "2")
	f, floats := newFixture(t, 1, usual), attrs{"component_types": []tensor.DType{tensor.Float32}}
	taken := f.all("", "QueueDequeueV2", floats, f.all(on(0), "FIFOQueueV2", floats)[0])[0]
	f.cancel = new(cancel.Manager)
	time.AfterFunc(2500*time.Millisecond, func() { f.cancel.Cancel(cancel.ErrCancelled) })
	_, err := f.try(here, "Neg", nil, taken)
	f.fails(err, status.Cancelled, "")
	f.Close()
	_, err = taken.Tensor()
	f.fails(err, status.Cancelled, "deleted")
}

func TestTLSRefusesPeersWithoutAValidCertificate(t *testing.T) {
	good, stranger := Certified(t), Certified(t)
	f := unconnected(t, 2, usual, good)
	f.must(server.Lead(f.Context, f.members(2), good))
	f.expect(f.run(on(1), "Neg", f.run(on(0), "Neg", f.floats(4))), 4)
	stranger.CA = good.CA
	for _, files := range []wire.TLSFiles{{}, stranger} {
		_, err := f.dial(0, files).peer.Status(t.Context())
		f.fails(err, status.Unavailable, "")
	}
	for _, files := range []wire.TLSFiles{
		{Cert: good.Cert}, {Cert: good.Cert, Key: stranger.Key, CA: good.CA}, {Cert: good.Cert, Key: good.Key, CA: good.Key},
	} {
		_, err := server.NewTask(workerDef(0), files)
		f.fails(err, status.InvalidArgument, "")
	}
}
