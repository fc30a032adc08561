package collective

import (
	"maps"
	"sync"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/collective"
)

// member is what one device of a pair runs, and what it must get.
type member struct {
	op    string
	attrs Attrs
	in    []any
	want  *tensor.Tensor
}

func runPair(t *testing.T, pair ...member) {
	t.Helper()
	task := new(collective.Task)
	devices := status.Must(device.NewSet(&tfpb.ConfigProto{DeviceCount: map[string]int32{"CPU": 2}}))
	var running sync.WaitGroup
	for rank, m := range pair {
		running.Go(func() {
			got, err := TryBlurring(t, &op.Env{Device: devices[rank], Collectives: task}, 0, m.op, m.attrs, m.in...)
			if err != nil {
				t.Errorf("%s on rank %d: %v", m.op, rank, err)
				task.Abort(err)
				return
			}
			Equal(t, got[0], m.want, 0)
		})
	}
	running.Wait()
}

func withKeys(attrs Attrs) Attrs {
	all := Attrs{"group_size": 2, "group_key": 1, "instance_key": 5}
	maps.Copy(all, attrs)
	return all
}

func keyed(input *tensor.Tensor) []any { return []any{input, Int(2), Int(1), Int(5), List{}} }

func TestBothVersionsOfReduceWorkTogether(t *testing.T) {
	for dtype := range (tensor.Floats | tensor.Indexes).Members() {
		for how, want := range map[[2]string]*tensor.Tensor{
			{"Add", "Id"}: Floats(8, -2), {"Add", "Div"}: Floats(4, -1),
			{"Mul", "Id"}: Floats(12, -15), {"Min", "Id"}: Floats(2, -5), {"Max", "Id"}: Floats(6, 3),
		} {
			attrs := Attrs{"merge_op": how[0], "final_op": how[1]}
			first := withKeys(attrs)
			first["subdiv_offsets"] = []int{0}
			runPair(t, member{"CollectiveReduce", first, []any{As(dtype, Floats(2, 3))}, As(dtype, want)},
				member{"CollectiveReduceV2", attrs, keyed(As(dtype, Floats(6, -5))), As(dtype, want)})
		}
	}
}

func TestGatherBroadcastAndAllToAll(t *testing.T) {
	row, shape := Iota(1, 2), tensor.Ranked(tensor.Shape{1, 2})
	runPair(t, member{"CollectiveGather", withKeys(Attrs{"shape": shape}), []any{row}, Iota(2, 2)},
		member{"CollectiveGatherV2", nil, keyed(Shaped(Floats(2, 3), 1, 2)), Iota(2, 2)})
	runPair(t, member{"CollectiveBcastSend", withKeys(Attrs{"shape": shape}), []any{row}, row},
		member{"CollectiveBcastRecvV2", Attrs{"T": tensor.Float32}, []any{Int(2), Int(1), Int(5), Ints(1, 2)}, row})
	runPair(t, member{"CollectiveBcastRecv", withKeys(Attrs{"shape": shape, "T": tensor.Float32}), nil, row},
		member{"CollectiveBcastSendV2", nil, keyed(row)[:4], row})
	runPair(t, member{"CollectiveAllToAllV2", nil, keyed(Ints(1, 2)), Ints(1, 3)},
		member{"CollectiveAllToAllV2", nil, keyed(Ints(3, 4)), Ints(2, 4)})
}

func TestReduceScatter(t *testing.T) {
	mean := Attrs{"merge_op": "Add", "final_op": "Div"}
	runPair(t, member{"CollectiveReduceScatterV2", mean, keyed(Iota(2, 2)), Shaped(Floats(2, 3), 1, 2)},
		member{"CollectiveReduceScatterV2", mean, keyed(Shaped(Floats(4, 5, 8, 9), 2, 2)), Shaped(Floats(5, 6), 1, 2)})
}

func TestArguments(t *testing.T) {
	groups, invalid := Shaped(Ints(0, 2, 1, 3), 2, 2), status.InvalidArgument
	Check(t, []Case{
		{Op: "CollectiveAssignGroupV2", In: []any{groups, Int(3), Int(10)}, Want: List{Int(2), Int(11)}},
		{Op: "CollectiveAssignGroupV2", In: []any{groups, Int(4), Int(10)}, Code: invalid, Says: "device_index 4"},
		{Op: "CollectiveAssignGroupV2", In: []any{groups, Int(0), Int(0)}, Code: invalid, Says: "reserved"},
		{Op: "CollectiveGatherV2", In: []any{Floats(1), Int(0), Int(1), Int(1), List{}},
			Code: invalid, Says: "group_size must be positive"},
		{Op: "CollectiveGatherV2", In: []any{Floats(1), Int(1), Ints(1, 2), Int(1), List{}},
			Code: invalid, Says: "group_key"},
		{Op: "CollectiveGatherV2", In: keyed(Int(1)), Code: invalid},
		{Op: "CollectiveReduceScatterV2", Attrs: Attrs{"merge_op": "Add", "final_op": "Id"}, In: keyed(Ints(1, 2, 3)),
			Code: invalid, Says: "as many rows"},
		{Op: "CollectiveInitializeCommunicator", In: []any{Int(1), Int(2), Int(2)}, Code: invalid, Says: "rank must be"},
		{Op: "CollectiveAllToAllV2", In: keyed(Ints(1, 2, 3)), Code: invalid, Says: "a row for each"},
		{Op: "CollectiveBcastRecvV2", Attrs: Attrs{"T": tensor.Bool}, In: []any{Int(2), Int(1), Int(5), Ints(-1)},
			Code: invalid},
		{Op: "CollectiveBcastSend", Attrs: withKeys(Attrs{"shape": tensor.Ranked(tensor.Shape{3})}), In: []any{Floats(1)},
			Code: status.Internal},
	})
}
