package server

import (
	"context"
	"time"

	"libtfgo/internal/slicex"
	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/state/collective"
)

// pullGrace is how long a reply to RecvBuf may take to leave a task that is stopping.
const pullGrace = 3 * time.Second

func (t *Task) completeGroup(ctx context.Context, request *clusterpb.CompleteGroupRequest) (any, error) {
	if request.DeviceAttributes == nil {
		return nil, status.Errorf(status.Internal, "the request to join group %d names no device", request.GroupKey)
	}
	if request.DeviceType != wire.CollectiveDeviceType {
		return nil, status.Errorf(status.Internal, "a group here is of CPUs, and %s is a %q",
			request.DeviceAttributes.Name, request.DeviceType)
	}
	members, err := t.Collectives.ServeGroup(ctx, collective.GroupRequest{
		Key: request.GroupKey, Size: request.GroupSize, Device: wire.Members(request.DeviceAttributes)[0],
	})
	if err != nil {
		return nil, err
	}
	reply := &clusterpb.CompleteGroupResponse{
		GroupKey: request.GroupKey, GroupSize: request.GroupSize, DeviceType: request.DeviceType,
		NumTasks: int32(collective.CountTasks(members)),
	}
	reply.DeviceAttributes = slicex.Map(members, wire.DescribeMember)
	return reply, nil
}

func (t *Task) completeInstance(ctx context.Context, request *clusterpb.CompleteInstanceRequest) (any, error) {
	shape, err := tensor.ShapeFromProto(request.Shape)
	if err != nil {
		return nil, err
	}
	source, err := t.Collectives.ServeInstance(ctx, collective.InstanceRequest{
		GroupKey: request.GroupKey, GroupSize: request.GroupSize, Key: request.InstanceKey,
		Kind: collective.Kind(request.Type), DType: tensor.DType(request.DataType), Shape: shape,
		Device: request.Device, IsSource: request.IsSource,
	})
	return &clusterpb.CompleteInstanceResponse{InstanceKey: request.InstanceKey, SourceRank: int32(source)}, err
}

func (t *Task) recvBuf(ctx context.Context, request *clusterpb.RecvBufRequest) (any, error) {
	reply := &wire.Posted{ChunkBytes: int(t.Def.DefaultSessionConfig.GetExperimental().GetRecvBufMaxChunk())}
	return reply, t.Collectives.ServePull(ctx, collective.PullRequest{
		Step: request.StepId, Key: request.BufRendezvousKey, ID: request.RequestId, To: request.DstDevice,
		From: collective.Member{Name: request.SrcDevice, Incarnation: request.SrcIncarnation},
	}, func(data []byte, owner *tensor.Tensor) error {
		t.lastPull.Store(new(time.Now()))
		return reply.Hold(data, owner)
	})
}

// finishPulls waits for the last replies to RecvBuf to be sent. A post counts as done before its bytes have arrived, so
// a task that stopped right after its last collective would make that collective fail on its peers.
func (t *Task) finishPulls() {
	if last := t.lastPull.Load(); last != nil && time.Since(*last) < pullGrace {
		t.Collectives.Abort(status.Errorf(status.Unavailable, "%v is stopping", t.Name)) // As if it were gone already.
		defer spawn.After(pullGrace, t.server.Stop).Stop()
		t.server.rpc.GracefulStop()
	}
}
