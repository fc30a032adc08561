package clustertest

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/eager"
)

// collectiveOp starts a rank's part, given the group's size, its key and the instance's.
type collectiveOp func(f *fixture, rank int, keys []eager.Value) eager.Value

func (f *fixture) integer(x int) eager.Value { return f.local(tensor.Scalar(int32(x))) }

func repeated(count, x int) []float32 { return slices.Repeat([]float32{float32(x)}, count) }

// withInput is the op on count copies of the rank plus one.
func withInput(name string, values attrs, count int) collectiveOp {
	return func(f *fixture, rank int, keys []eager.Value) eager.Value {
		return f.all(on(rank), name, values, append([]eager.Value{f.floats(repeated(count, rank+1)...)}, keys...)...)[0]
	}
}

var summing = attrs{"merge_op": "Add", "final_op": "Id"}

func sumOf(count int) collectiveOp { return withInput("CollectiveReduceV2", summing, count) }

func broadcastFrom(source, count int) collectiveOp {
	return func(f *fixture, rank int, keys []eager.Value) eager.Value {
		if rank == source {
			return withInput("CollectiveBcastSendV2", nil, count)(f, rank, keys)
		}
		return f.all(on(rank), "CollectiveBcastRecvV2", attrs{"T": tensor.Float32},
			append(keys, f.local(tensor.Vector(int32(count))))...)[0]
	}
}

// begin starts a collective of all the workers on the first ranks. Remote ops do not wait, so they run at once.
func (f *fixture) begin(ranks, instance int, start collectiveOp) (results []eager.Value) {
	for rank := range ranks {
		results = append(results, start(f, rank, []eager.Value{f.integer(len(f.workers)), f.integer(3), f.integer(instance)}))
	}
	return results
}

func (f *fixture) allEnd(results []eager.Value, code status.Code, words string) {
	f.t.Helper()
	for _, result := range results {
		f.fails(result.Wait(), code, words)
	}
}

// formedGroup returns three ranks that have run a collective as instance 1.
func formedGroup(t *testing.T, first collectiveOp) *fixture {
	f := newFixture(t, 3, usual)
	f.allEnd(f.begin(3, 1, first), status.OK, "")
	return f
}

func TestEightRanks(t *testing.T) {
	const size, total = 8, 36
	f, instance := newFixture(t, size, usual), 0
	check := func(start collectiveOp, want []float32) {
		t.Helper()
		instance++
		for _, result := range f.begin(size, instance, start) {
			f.expect(result, want...)
		}
		f.release()
	}
	gathered := func(count int) (all []float32) {
		for rank := range size {
			all = append(all, repeated(count, rank+1)...)
		}
		return all
	}
	for source, count := range []int{0, 1, 16, 127, 128, 129, 1000, 70_001} {
		check(sumOf(count), repeated(count, total))
		check(broadcastFrom(source, count), repeated(count, source+1))
		check(withInput("CollectiveGatherV2", nil, count/4), gathered(count/4))
		check(withInput("CollectiveReduceScatterV2", summing, count/4*size), repeated(count/4, total))
	}
	check(withInput("CollectiveAllToAllV2", nil, size), gathered(1))
	instance = 0 // A key may be used again.
	check(sumOf(0), nil)

	communicators := f.begin(size, 0, func(f *fixture, rank int, keys []eager.Value) eager.Value {
		return f.run(on(rank), "CollectiveInitializeCommunicator", f.integer(4), f.integer(size-1-rank), keys[0])
	})
	for _, result := range f.begin(size, 0, func(f *fixture, rank int, _ []eager.Value) eager.Value {
		return withInput("CollectiveAllToAllV3", nil, size)(f,
			rank, []eager.Value{communicators[rank], f.local(tensor.Vector[int32]())})
	}) {
		f.expect(result, 8, 7, 6, 5, 4, 3, 2, 1)
	}
}

func TestAKilledRankFailsThoseThatWaitForIt(t *testing.T) {
	for name, c := range map[string]struct {
		start    collectiveOp
		instance int
	}{
		"a ring": {sumOf(100), 1}, "a source, which only posts": {broadcastFrom(0, 9), 1},
		"the leader of a new broadcast": {broadcastFrom(0, 9), 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := formedGroup(t, c.start)
			f.workers[2].Kill()
			results := f.begin(2, c.instance, c.start)
			f.allEnd(results[:1], status.Unavailable, "")
			_ = results[1].Wait() // It may have got its copy of a broadcast.
			f.allEnd(f.begin(2, 7, sumOf(100)), status.Unavailable, "")
			f.expect(f.run(on(0), "Neg", f.floats(1)), -1)
		})
	}
}

func TestAFrozenRankFailsThoseThatWaitForIt(t *testing.T) {
	t.Setenv("TFGO_PEER_TIMEOUT", "3")
	f := formedGroup(t, sumOf(100))
	f.workers[2].Signal(syscall.SIGSTOP)
	f.allEnd(f.begin(2, 1, sumOf(100)), status.Unavailable, "")
	f.expect(f.run(on(0), "Neg", f.floats(1)), -1)
}

func TestASlowRankIsWaitedFor(t *testing.T) {
	f := formedGroup(t, sumOf(100))
	f.workers[2].Signal(syscall.SIGSTOP)
	results := f.begin(3, 1, sumOf(100))
	time.Sleep(1200 * time.Millisecond) // The others have begun to check on it.
	f.workers[2].Signal(syscall.SIGCONT)
	for _, result := range results {
		f.expect(result, repeated(100, 6)...)
	}
}

func TestACollectiveTimesOut(t *testing.T) {
	f := formedGroup(t, sumOf(100))
	impatient := withInput("CollectiveGatherV2", attrs{"timeout_seconds": float32(0.05)}, 1)
	f.allEnd(f.begin(2, 2, impatient), status.DeadlineExceeded, "timed out")
}

func TestAnAbortReachesPeers(t *testing.T) {
	f := formedGroup(t, sumOf(100))
	results := f.begin(2, 1, sumOf(100))
	f.must(f.workers[2].ask("Abort", "no more data", nil))
	f.allEnd(results, status.OutOfRange, "no more data")
}

func TestHealthTellsLiveDeadAndRestartedPeers(t *testing.T) {
	f := formedGroup(t, sumOf(100))
	check := func(worker int) error { return f.workers[0].ask("CheckPeer", taskOf(worker), nil) }
	f.must(check(2))
	f.fails(check(7), status.InvalidArgument, "task:7")
	f.workers[2].Kill()
	f.fails(check(2), status.Unavailable, "")
	f.start(2)
	Eventually(t, "the new rank answers", func() bool { return status.CodeOf(check(2)) != status.Unavailable })
	f.fails(check(2), status.FailedPrecondition, "restarted")
	f.must(f.cluster().Lead(f.members(3)))
	f.allEnd(f.begin(3, 1, sumOf(100)), status.FailedPrecondition, "restarted")
}
