package server

import (
	"cmp"
	"slices"
	"sync"
	"testing"
	"time"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/state/collective"
)

// newRank returns a task of the job "rank", which task 0 leads.
func newRank(t *testing.T, index, cpus int, protocol string) *Task {
	task := status.Must(NewTask(&clusterpb.ServerDef{
		Cluster: &clusterpb.ClusterDef{
			Job: []*clusterpb.JobDef{{Name: "rank", Tasks: map[int32]string{int32(index): "127.0.0.1:0"}}},
		},
		JobName: "rank", TaskIndex: int32(index), Protocol: protocol,
		DefaultSessionConfig: &tfpb.ConfigProto{
			DeviceCount:  map[string]int32{"CPU": int32(cpus)},
			Experimental: &tfpb.ConfigProto_Experimental{CollectiveGroupLeader: wire.TaskName("rank", 0).String()},
		},
	}, wire.TLSFiles{}))
	t.Cleanup(func() { status.Check(task.Close()) })
	status.Check(task.Start())
	return task
}

// ranks is a group, with a task and a device for each member.
type ranks struct {
	tasks   []*Task
	devices device.Set
}

func startRanks(t *testing.T, cpus ...int) (g ranks) {
	addresses := map[device.Name]string{}
	for index, count := range cpus {
		task := newRank(t, index, count, "grpc")
		addresses[task.Name] = task.Address
		g.tasks, g.devices = append(g.tasks, slices.Repeat([]*Task{task}, count)...), append(g.devices, task.Devices...)
	}
	for _, task := range g.tasks {
		task.Ranks.Learn(task.Dialer, addresses)
	}
	return g
}

// each runs body on the first count members at once.
func (g ranks) each(
	count int, instance int32, body func(rank int, task *collective.Task, call collective.Call) error,
) []error {
	errs := make([]error, count)
	var running sync.WaitGroup
	for rank := range count {
		running.Go(func() {
			call := collective.Call{Device: g.devices[rank], GroupKey: 3, GroupSize: int32(len(g.tasks)), InstanceKey: instance}
			errs[rank] = body(rank, &g.tasks[rank].Collectives, call)
		})
	}
	running.Wait()
	return errs
}

func filled(count, value int) *tensor.Tensor {
	return tensor.Vector(slices.Repeat([]int32{int32(value)}, count)...)
}

// holds releases got.
func holds(err error, got *tensor.Tensor, want func(i int) int) error {
	defer got.Release()
	for i, value := range tensor.Data[int32](got) {
		if err == nil && int(value) != want(i) {
			return status.Errorf(status.DataLoss, "element %d of %v is %d, want %d", i, got, value, want(i))
		}
	}
	return err
}

func sumOf(count int) func(int, *collective.Task, collective.Call) error {
	return func(rank int, task *collective.Task, call collective.Call) error {
		value, size := filled(count, rank+1), int(call.GroupSize)
		return holds(task.AllReduce(call, collective.Reducer{Merge: prim.OpAdd}, value, value), value, func(int) int {
			return size * (size + 1) / 2
		})
	}
}

func broadcastFrom(source, count int) func(int, *collective.Task, collective.Call) error {
	return func(rank int, task *collective.Task, call collective.Call) error {
		value, run := filled(count, rank), task.ReceiveBroadcast
		if rank == source {
			run = task.SendBroadcast
		}
		return holds(run(call, value), value, func(int) int { return source })
	}
}

func TestTasksMayHoldSeveralRanks(t *testing.T) {
	g, instance := startRanks(t, 3, 1, 4), int32(0)
	run := func(body func(int, *collective.Task, collective.Call) error) {
		instance++
		for range 2 { // An instance key may be used again.
			if err := cmp.Or(g.each(8, instance, body)...); err != nil {
				t.Fatalf("instance %d: %v", instance, err)
			}
		}
	}
	for source, count := range []int{0, 1, 16, 127, 128, 129, 1000, 70_001} {
		run(sumOf(count))
		run(broadcastFrom(source, count))
		run(func(rank int, task *collective.Task, call collective.Call) error {
			all, own := filled(8*count, -1), filled(count, rank)
			defer own.Release()
			return holds(task.AllGather(call, all, own), all, func(i int) int { return i / count })
		})
	}
}

func expectAll(t *testing.T, errs []error, code status.Code) {
	t.Helper()
	for rank, err := range errs {
		if status.CodeOf(err) != code {
			t.Errorf("rank %d got %v, want %v", rank, err, code)
		}
	}
}

func TestARankMayStopAsSoonAsItsPartIsDone(t *testing.T) {
	g := startRanks(t, 1, 1)
	expectAll(t, g.each(2, 1, func(rank int, task *collective.Task, call collective.Call) error {
		return cmp.Or(broadcastFrom(0, 5<<20)(rank, task, call), g.tasks[rank].Stop())
	}), status.OK)
}

func TestARankThatStopsEarlyIsUnavailable(t *testing.T) {
	g := startRanks(t, 1, 1)
	expectAll(t, g.each(2, 1, sumOf(100)), status.OK)
	time.AfterFunc(10*time.Millisecond, func() { _ = g.tasks[1].Stop() }) // Only a custom transport can fail it.
	expectAll(t, g.each(1, 1, sumOf(100)), status.Unavailable)
}

func TestAMalformedCollectiveRequestFailsAlone(t *testing.T) {
	g := startRanks(t, 1, 1)
	leader, own := status.Must(g.tasks[1].Dialer.Dial(g.tasks[0].Address)), g.devices[0]
	defer leader.Close()
	access := g.tasks[0].Collectives.Access(4)
	defer access.Close()
	access.Post("key", own.FullName, filled(1, 1), nil, func(error) {})
	pull := &clusterpb.RecvBufRequest{
		StepId: 4, BufRendezvousKey: "key", SrcDevice: own.FullName, SrcIncarnation: own.Incarnation, RequestId: 8,
	}
	for _, c := range []struct {
		method  string
		request any
		want    status.Code
	}{
		{"CompleteGroup", &clusterpb.CompleteGroupRequest{GroupKey: 3}, status.Internal},
		{"CompleteGroup", &clusterpb.CompleteGroupRequest{
			GroupKey: 3, GroupSize: -1, DeviceType: "CPU", DeviceAttributes: wire.Describe(g.devices)[1],
		}, status.InvalidArgument},
		{"CompleteGroup", &clusterpb.CompleteGroupRequest{
			GroupKey: 3, GroupSize: 2, DeviceType: "CPU", DeviceAttributes: &clusterpb.DeviceAttributes{Name: "x"},
		}, status.InvalidArgument},
		{"CompleteInstance", &clusterpb.CompleteInstanceRequest{GroupKey: 99}, status.FailedPrecondition},
		{"RecvBuf", &clusterpb.RecvBufRequest{SrcDevice: "elsewhere"}, status.InvalidArgument},
		{"RecvBuf", &clusterpb.RecvBufRequest{SrcDevice: own.FullName}, status.FailedPrecondition},
		{"RecvBuf", pull, status.OK},
		{"RecvBuf", pull, status.Aborted},
	} {
		err := leader.Call(t.Context(), wire.WorkerService, c.method, c.request, new(clusterpb.Empty))
		if status.CodeOf(err) != c.want {
			t.Errorf("%s of %v gave %v, want %v", c.method, c.request, err, c.want)
		}
	}
	expectAll(t, g.each(2, 1, sumOf(100)), status.OK)
}
