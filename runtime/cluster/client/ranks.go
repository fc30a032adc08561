package client

import (
	"context"
	"math/rand/v2"
	"sync"

	"google.golang.org/grpc"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/state/collective"
)

// Ranks implements collective.Peers. It connects to a task when it first calls it. The zero value knows no task.
type Ranks struct {
	mutex     sync.Mutex
	dialer    Dialer
	addresses map[string]string
	peers     map[string]*Peer // By address.
	closed    bool
}

// Learn adds tasks, or moves them to other addresses.
func (r *Ranks) Learn(dialer Dialer, addresses map[device.Name]string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.dialer = dialer
	if r.addresses == nil {
		r.addresses, r.peers = map[string]string{}, map[string]*Peer{}
	}
	for task, address := range addresses {
		r.addresses[task.String()] = address
	}
}

// Close ends the calls in progress, and fails later ones.
func (r *Ranks) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, peer := range r.peers {
		peer.Close()
	}
	r.closed = true
}

func (r *Ranks) peer(task string) (_ *Peer, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	address, listed := r.addresses[task]
	switch {
	case r.closed:
		return nil, status.Errorf(status.Cancelled, "the server of this task has been stopped")
	case !listed:
		return nil, status.Invalidf("the task %q is not in the cluster", task)
	case r.peers[address] == nil:
		peer, err := r.dialer.Dial(address)
		if err != nil {
			return nil, err
		}
		r.peers[address] = peer
	}
	return r.peers[address], nil
}

func (r *Ranks) call(ctx context.Context, task, method string, request, reply any, patient bool) error {
	peer, err := r.peer(task)
	if err != nil {
		return err
	}
	return peer.Call(ctx, wire.WorkerService, method, request, reply, grpc.WaitForReady(patient))
}

// Devices implements collective.Peers.
func (r *Ranks) Devices(ctx context.Context, task string, patient bool) ([]collective.Member, error) {
	reply := new(clusterpb.GetStatusResponse)
	err := r.call(ctx, task, "GetStatus", new(clusterpb.GetStatusRequest), reply, patient)
	return wire.Members(reply.DeviceAttributes...), err
}

// CompleteGroup implements collective.Peers.
func (r *Ranks) CompleteGroup(
	ctx context.Context, leader string, request collective.GroupRequest, patient bool,
) ([]collective.Member, error) {
	reply := new(clusterpb.CompleteGroupResponse)
	err := r.call(ctx, leader, "CompleteGroup", &clusterpb.CompleteGroupRequest{
		GroupKey: request.Key, GroupSize: request.Size, DeviceType: wire.CollectiveDeviceType,
		DeviceAttributes: wire.DescribeMember(request.Device),
	}, reply, patient)
	return wire.Members(reply.DeviceAttributes...), err
}

// CompleteInstance implements collective.Peers.
func (r *Ranks) CompleteInstance(ctx context.Context, leader string, request collective.InstanceRequest) (int, error) {
	reply := new(clusterpb.CompleteInstanceResponse)
	err := r.call(ctx, leader, "CompleteInstance", &clusterpb.CompleteInstanceRequest{
		Type: int32(request.Kind), DataType: tfpb.DataType(request.DType), Shape: tensor.Ranked(request.Shape).Proto(),
		GroupKey: request.GroupKey, GroupSize: request.GroupSize, InstanceKey: request.Key,
		DeviceType: wire.CollectiveDeviceType, Device: request.Device, IsSource: request.IsSource,
	}, reply, false)
	return int(reply.SourceRank), err
}

// Pull implements collective.Peers.
func (r *Ranks) Pull(ctx context.Context, task string, request collective.PullRequest, into []byte) error {
	reply := &wire.Pulled{Into: into}
	err := r.call(ctx, task, "RecvBuf", &clusterpb.RecvBufRequest{
		StepId: request.Step, BufRendezvousKey: request.Key, NumBytes: int64(len(into)), RequestId: rand.Int64() | 1,
		SrcDevice: request.From.Name, SrcIncarnation: request.From.Incarnation, DstDevice: request.To,
	}, reply, false)
	if err != nil {
		return err
	}
	return collective.CheckSize(request.Key, reply.Size, len(into))
}
