package collective

import (
	"cmp"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

func newTask(cpus int) (*Task, device.Set) {
	task := new(Task)
	devices := status.Must(device.NewSet(&tfpb.ConfigProto{DeviceCount: map[string]int32{"CPU": int32(cpus)}}))
	task.Join(Cluster{Devices: devices})
	return task, devices
}

// onEach makes a call of one instance on each device, all at once.
func onEach(devices device.Set, instance int32, body func(rank int, call Call) error) []error {
	errs := make([]error, len(devices))
	var running sync.WaitGroup
	for rank, d := range devices {
		running.Go(func() {
			errs[rank] = body(rank, Call{Device: d, GroupKey: 1, GroupSize: int32(len(devices)), InstanceKey: instance})
		})
	}
	running.Wait()
	return errs
}

func zeros(count int) *tensor.Tensor { return tensor.Vector(make([]int64, count)...) }

func TestCollectivesAgreeWithPlainLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, length := rapid.IntRange(1, 13).Draw(t, "size"), rapid.IntRange(0, 40).Draw(t, "length")
		how := Reducer{
			Merge: prim.OpAdd, Average: rapid.Bool().Draw(t, "average"),
			Offsets: rapid.SliceOfN(rapid.IntRange(-20, 20), 0, 3).Draw(t, "offsets"),
		}
		source, inPlace := rapid.IntRange(0, size-1).Draw(t, "source"), rapid.Bool().Draw(t, "in place")
		inputs, sum := make([][]int64, size), make([]int64, size*length)
		for rank := range inputs {
			for i := range sum {
				inputs[rank] = append(inputs[rank], int64(rank*1000+i*i-5000))
				sum[i] += inputs[rank][i]
			}
		}
		for i := range sum {
			if how.Average {
				sum[i] /= int64(size)
			}
		}
		task, devices := newTask(size)
		check := func(
			instance int32, run func(rank int, call Call, in *tensor.Tensor) (out *tensor.Tensor, want []int64, err error),
		) {
			err := cmp.Or(onEach(devices, instance, func(rank int, call Call) error {
				out, want, err := run(rank, call, tensor.Vector(inputs[rank]...))
				if got := tensor.Data[int64](out); err == nil && !slices.Equal(got, want) {
					return status.Invalidf("rank %d has %v, want %v", rank, got, want)
				}
				return err
			})...)
			if err != nil {
				t.Fatalf("instance %d: %v", instance, err)
			}
		}
		check(1, func(_ int, call Call, in *tensor.Tensor) (*tensor.Tensor, []int64, error) {
			out := map[bool]*tensor.Tensor{true: in, false: zeros(len(sum))}[inPlace]
			return out, sum, task.AllReduce(call, how, out, in)
		})
		check(2, func(_ int, call Call, in *tensor.Tensor) (*tensor.Tensor, []int64, error) {
			out := zeros(size * len(sum))
			return out, slices.Concat(inputs...), task.AllGather(call, out, in)
		})
		check(3, func(rank int, call Call, in *tensor.Tensor) (*tensor.Tensor, []int64, error) {
			if rank == source {
				return in, inputs[source], task.SendBroadcast(call, in)
			}
			return in, inputs[source], task.ReceiveBroadcast(call, in)
		})
		check(4, func(rank int, call Call, in *tensor.Tensor) (_ *tensor.Tensor, want []int64, _ error) {
			for _, input := range inputs {
				want = append(want, input[rank*length:][:length]...)
			}
			out := zeros(len(sum))
			return out, want, task.Exchange(call, nil, out, in)
		})
		check(5, func(rank int, call Call, in *tensor.Tensor) (*tensor.Tensor, []int64, error) {
			out := zeros(length)
			return out, sum[rank*length:][:length], task.ReduceScatter(call, how, out, in)
		})
	})
}

func TestSectionsRingsAndTreesAreTensorFlows(t *testing.T) {
	for _, c := range [][4]int{{48, 3, 4, 32}, {1, 2, 4, 16}, {0, 2, 8, 8}, {62, 2, 2, 32}, {64, 2, 2, 64}} {
		if got := sectionLength(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%d elements in %d sections of %d-byte elements: got %d, want %d", c[0], c[1], c[2], got, c[3])
		}
	}
	tasks := [][]int{{0, 1, 2, 3}, {4, 5, 6, 7}}
	trees := treesOf(6, tasks, 6)
	for i, c := range [][2][]int{
		{Reducer{RingsPerDevice: -1}.offsets(8, 2, 1<<30), {0}},
		{Reducer{}.offsets(8, 2, 32<<20), {0}},
		{Reducer{}.offsets(8, 2, 33<<20), {0, -2}},
		{Reducer{RingsPerDevice: 1}.offsets(8, 2, 1<<30), {0, -1, 2, -3}},
		{ringOrder(tasks, 1), {1, 2, 3, 0, 5, 6, 7, 4}},
		{ringOrder(tasks, -1), {2, 1, 0, 3, 6, 5, 4, 7}},
		{trees[0].ranks, {0, 6}},
		{{trees[1].number, trees[1].parent(0), trees[1].parent(1), trees[1].parent(3)}, {2, 2, 2, 0}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("row %d: got %v, want %v", i, c[0], c[1])
		}
	}
}

func TestMembersThatDisagreeFailAndAbortTheTask(t *testing.T) {
	sum := Reducer{Merge: prim.OpAdd}
	for name, c := range map[string]struct {
		body func(task *Task, rank int, call Call) error
		want status.Code
	}{
		"shapes": {func(task *Task, rank int, call Call) error {
			return task.AllReduce(call, sum, zeros(1+rank), zeros(1+rank))
		}, status.InvalidArgument},
		"sizes": {func(task *Task, rank int, call Call) error {
			call.GroupSize += int32(rank)
			return task.AllReduce(call, sum, zeros(1), zeros(1))
		}, status.Internal},
		"kinds": {func(task *Task, rank int, call Call) error {
			if rank == 0 {
				return task.AllGather(call, zeros(2), zeros(1))
			}
			return task.AllReduce(call, sum, zeros(2), zeros(2))
		}, status.Internal},
		"two sources": {func(task *Task, _ int, call Call) error { return task.SendBroadcast(call, zeros(1)) },
			status.Internal},
		"no source": {func(task *Task, _ int, call Call) error { return task.ReceiveBroadcast(call, zeros(1)) },
			status.Internal},
		"instances": {func(task *Task, rank int, call Call) error {
			call.InstanceKey, call.Timeout = int32(rank), 10*time.Millisecond
			return task.AllGather(call, zeros(2), zeros(1))
		}, status.DeadlineExceeded},
	} {
		task, devices := newTask(2)
		errs := onEach(devices, 1, func(rank int, call Call) error { return c.body(task, rank, call) })
		later := task.AllGather(Call{Device: devices[0], GroupKey: 9, GroupSize: 1}, zeros(1), zeros(1))
		for _, err := range append(errs, later) {
			if status.CodeOf(err) != c.want {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		}
	}
}

func TestCancellingOneCallLeavesLaterOnesAlone(t *testing.T) {
	task, devices := newTask(2)
	call := Call{Device: devices[0], GroupKey: 1, GroupSize: 2}
	call.Team.Cancel = new(cancel.Manager)
	time.AfterFunc(5*time.Millisecond, func() { call.Team.Cancel.Cancel(cancel.ErrCancelled) })
	if err := task.AllGather(call, zeros(2), zeros(1)); status.CodeOf(err) != status.Cancelled {
		t.Errorf("got %v", err)
	}
	status.Check(
		cmp.Or(onEach(devices, 1, func(_ int, call Call) error { return task.AllGather(call, zeros(2), zeros(1)) })...))
}

func TestEachTransferEndsOnceWhateverRacesWithIt(t *testing.T) {
	task, devices := newTask(1)
	name := devices[0].FullName
	for round := range 300 {
		access, interrupt, ended := task.Access(5), new(cancel.Manager), make(chan error, 4)
		done := func(err error) { ended <- err }
		var racing sync.WaitGroup
		racing.Go(func() { access.Post("key", name, zeros(1), interrupt, done) })
		racing.Go(func() { access.Receive(Source{Device: name, Local: true}, "key", name, zeros(1), interrupt, done) })
		racing.Go([]func(){
			func() { interrupt.Cancel(cancel.ErrCancelled) }, func() { access.Abort(nil) }, func() {},
		}[round%3])
		racing.Wait()
		access.Close()
		if len(ended) != 2 || len(task.steps) != 0 {
			t.Fatalf("round %d: %d callbacks, %d steps left", round, len(ended), len(task.steps))
		}
		if first, second := <-ended, <-ended; (first == nil) != (second == nil) {
			t.Fatalf("round %d: one end got %v and the other %v", round, first, second)
		}
	}
}

func TestInstancesAreNotKeptForever(t *testing.T) {
	var kept recent[int, bool]
	for i := range 3 * recentCount {
		kept.put(i, true)
	}
	if last, _ := kept.get(2 * recentCount); !last || len(kept.newer)+len(kept.older) > 2*recentCount {
		t.Errorf("%d and %d entries are kept", len(kept.newer), len(kept.older))
	}
}
