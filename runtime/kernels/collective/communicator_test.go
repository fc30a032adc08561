package collective

import (
	"sync"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/collective"
	"libtfgo/runtime/state/resource"
)

// onThreeDevices runs body on each at once.
func onThreeDevices(t *testing.T, body func(i int32, run func(name string, attrs Attrs, in ...any) (List, error))) {
	task, resources := new(collective.Task), new(resource.Manager)
	defer resources.Close()
	var running sync.WaitGroup
	for i, d := range status.Must(device.NewSet(&tfpb.ConfigProto{DeviceCount: map[string]int32{"CPU": 3}})) {
		running.Go(func() {
			body(int32(i), func(name string, attrs Attrs, in ...any) (List, error) {
				return TryBlurring(t, &op.Env{Device: d, Collectives: task, Resources: resources}, 0, name, attrs, in...)
			})
		})
	}
	running.Wait()
}

func TestACommunicatorNumbersInstancesAndOrdersRows(t *testing.T) {
	onThreeDevices(t, func(i int32, run func(string, Attrs, ...any) (List, error)) {
		// The second time finds the first communicator, and so takes new instance keys for new shapes.
		for length := range 2 {
			m := status.Must(run("CollectiveInitializeCommunicator", nil, Int(5), Int((i+1)%3), Int(3)))[0]
			rows := func(x ...int32) any { return Shaped(Ints(x...), []int{3, 1}[:1+length]...) }
			Equal(t, status.Must(run("CollectiveReduceV3", Attrs{"reduction": "Max"}, Ints(i, -i), m, Ints()))[0], Ints(2, 0), 0)
			got := status.Must(run("CollectiveAllToAllV3", nil, rows(10*i, 10*i+1, 10*i+2), m, Ints()))[0]
			Equal(t, got, Shaped(Ints(20+i, i, 10+i), got.Shape()...), 0)
			for want, in := range map[status.Code][]any{
				status.Unimplemented: {rows(1, 2, 3), m, Ints(0)}, status.InvalidArgument: {Ints(1, 2), m, Ints()},
			} {
				if _, err := run("CollectiveAllToAllV3", nil, in...); status.CodeOf(err) != want {
					t.Errorf("got %v, want %v", err, want)
				}
			}
		}
	})
}

func TestTwoMembersCannotShareARank(t *testing.T) {
	onThreeDevices(t, func(i int32, run func(string, Attrs, ...any) (List, error)) {
		_, err := run("CollectiveInitializeCommunicator", nil, Int(5), Int(i/2), Int(3))
		if status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("got %v", err)
		}
	})
}
