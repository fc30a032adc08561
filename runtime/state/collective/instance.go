package collective

import (
	"context"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Kind is a sort of collective, with TensorFlow's number.
type Kind int32

// The kinds that a CPU runs.
const (
	Reduction Kind = 0
	Broadcast Kind = 1
	Gather    Kind = 2
	AllToAll  Kind = 4
	Scatter   Kind = 5
)

// NoSource is the source rank of what is not a broadcast.
const NoSource = -1

// InstanceRequest describes one run of a collective, as one member sees it.
type InstanceRequest struct {
	GroupKey, GroupSize, Key int32
	Kind                     Kind
	DType                    tensor.DType
	// Shape is the output's.
	Shape    tensor.Shape
	Device   string
	IsSource bool
}

// instance is the description of a collective that the first member to ask has given. The others must agree with it.
// The task's mutex guards it.
type instance struct {
	kind  Kind
	dtype tensor.DType
	shape tensor.Shape

	// A broadcast is settled, and its source known, when all the members have asked.
	source  int
	asked   map[int]bool
	settled chan struct{}
}

// ServeInstance checks another task's description of a collective, and returns the source rank.
func (t *Task) ServeInstance(ctx context.Context, request InstanceRequest) (int, error) {
	ctx, stop := t.aborted.Context(ctx)
	defer stop()
	t.mutex.Lock()
	g := t.groups[request.GroupKey]
	formed := g != nil && g.ranks != nil
	t.mutex.Unlock()
	if err := causeOf(ctx); err != nil {
		return 0, err
	}
	if !formed {
		return 0, status.Errorf(status.FailedPrecondition, "group %d has not been formed here; the leader may have restarted",
			request.GroupKey)
	}
	return t.enterInstance(ctx, g, request)
}

// resolveInstance returns the source rank of a collective of a device of this task.
func (t *Task) resolveInstance(ctx context.Context, g *group, request InstanceRequest) (int, error) {
	t.mutex.Lock()
	cluster, known := t.cluster, g.instance(request.Key) != nil
	t.mutex.Unlock()
	if leader := cluster.leader(); leader != "" && !known {
		source, err := cluster.Peers.CompleteInstance(ctx, leader, request)
		if err != nil {
			return 0, explain(ctx, err)
		}
		if request.Kind == Broadcast && (source < 0 || source >= len(g.ranks)) {
			return 0, status.Errorf(status.Internal, "the leader names rank %d of %d as the source of broadcast %d",
				source, g.size, request.Key)
		}
		t.mutex.Lock()
		if g.instance(request.Key) == nil {
			g.newInstance(request).settle(source)
		}
		t.mutex.Unlock()
	}
	return t.enterInstance(ctx, g, request)
}

func (t *Task) enterInstance(ctx context.Context, g *group, request InstanceRequest) (int, error) {
	t.mutex.Lock()
	in, err := g.enter(request)
	t.mutex.Unlock()
	if err != nil || request.Kind != Broadcast {
		return NoSource, err
	}
	select {
	case <-in.settled:
	case <-ctx.Done():
		return 0, causeOf(ctx)
	}
	if in.source == NoSource {
		return 0, status.Errorf(status.Internal, "broadcast %d has no source: all its members receive", request.Key)
	}
	if !request.IsSource && g.ranks[in.source].Name == request.Device {
		return 0, status.Errorf(status.Internal, "%s cannot receive broadcast %d, of which it has been the source",
			request.Device, request.Key)
	}
	return in.source, nil
}

func (g *group) instance(key int32) *instance {
	if in := g.broadcasts[key]; in != nil {
		return in
	}
	in, _ := g.instances.get(key)
	return in
}

func (g *group) newInstance(request InstanceRequest) *instance {
	in := &instance{kind: request.Kind, dtype: request.DType, shape: slices.Clone(request.Shape), source: NoSource}
	if in.kind != Broadcast {
		g.instances.put(request.Key, in)
		return in
	}
	if g.broadcasts == nil {
		g.broadcasts = map[int32]*instance{}
	}
	in.asked, in.settled, g.broadcasts[request.Key] = map[int]bool{}, make(chan struct{}), in
	return in
}

func (in *instance) settle(source int) {
	if in.asked != nil {
		in.source, in.asked = source, nil
		close(in.settled)
	}
}

// enter checks a request against the instance's first, and counts it.
func (g *group) enter(request InstanceRequest) (*instance, error) {
	rank := g.rankNamed(request.Device)
	if rank < 0 {
		return nil, status.Errorf(status.Internal, "%q is not a member of group %d", request.Device, g.key)
	}
	in := g.instance(request.Key)
	if in == nil {
		in = g.newInstance(request)
	}
	switch {
	case in.kind != request.Kind || in.dtype != request.DType:
		return nil, status.Errorf(status.Internal,
			"instance %d is a collective of type %d on %v, and %s takes it for type %d on %v",
			request.Key, in.kind, in.dtype, request.Device, request.Kind, request.DType)
	case !in.shape.Equal(request.Shape):
		return nil, status.Invalidf("instance %d has the shape %v, and %s gives it the shape %v",
			request.Key, in.shape, request.Device, request.Shape)
	case in.kind != Broadcast:
		return in, nil
	case request.IsSource && in.source == NoSource && in.asked != nil:
		in.source = rank
	case request.IsSource && in.source != rank:
		return nil, status.Errorf(status.Internal, "rank %d cannot send broadcast %d, whose source is rank %d",
			rank, request.Key, in.source)
	}
	if in.asked != nil {
		in.asked[rank] = true
		if len(in.asked) == len(g.ranks) {
			in.settle(in.source)
		}
	}
	return in, nil
}
