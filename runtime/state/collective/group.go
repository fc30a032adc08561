package collective

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
)

// GroupRequest asks for a device to join a group.
type GroupRequest struct {
	Key, Size int32
	Device    Member
}

// group is guarded by its task's mutex. Once formed is closed, members and ranks do not change.
type group struct {
	key, size int32
	members   []Member
	ranks     []rank
	formed    chan struct{}
	// failed is set, and stays set, if the members disagree on what the group is.
	failed error
	// restarted is set if a member is not the process that this task knew before the group.
	restarted   error
	remembering sync.Once

	instances recent[int32, *instance]
	// broadcasts are never forgotten, because a member that remembers one does not ask again.
	broadcasts map[int32]*instance
}

// rank is a member of a formed group.
type rank struct {
	Member
	task string
	id   int
}

// leader returns the task to ask, or "" if that is this one.
func (c Cluster) leader() string {
	if c.Peers == nil || c.isOwn(c.Leader) {
		return ""
	}
	return c.Leader
}

// ServeGroup adds a device of another task to a group, and returns the members once all have come.
func (t *Task) ServeGroup(ctx context.Context, request GroupRequest) ([]Member, error) {
	if leader := t.place().leader(); leader != "" {
		return nil, status.Errorf(status.Internal, "this task does not form groups: the leader is %s", leader)
	}
	ctx, stop := t.aborted.Context(ctx)
	defer stop()
	g, err := t.enterGroup(ctx, request)
	if err != nil {
		return nil, err
	}
	return g.members, nil
}

// resolveGroup returns the formed group of a device of this task.
func (t *Task) resolveGroup(ctx context.Context, request GroupRequest) (*group, error) {
	t.mutex.Lock()
	cluster, known := t.cluster, t.groups[request.Key] != nil
	leaderWasUp := t.firstSeen[cluster.Leader] != nil
	t.mutex.Unlock()
	if leader := cluster.leader(); leader != "" && !known {
		members, err := cluster.Peers.CompleteGroup(ctx, leader, request, !leaderWasUp)
		if err != nil {
			return nil, explain(ctx, err)
		}
		if err := t.adoptGroup(request, members); err != nil {
			return nil, err
		}
	}
	return t.enterGroup(ctx, request)
}

// adoptGroup keeps the leader's answer.
func (t *Task) adoptGroup(request GroupRequest, members []Member) error {
	g := &group{key: request.Key, size: request.Size, formed: make(chan struct{})}
	for _, member := range members {
		if err := g.add(GroupRequest{request.Key, request.Size, member}); err != nil {
			return err
		}
	}
	if g.ranks == nil {
		return status.Errorf(status.Internal, "the leader names %d members of group %d, whose size is %d",
			len(g.members), g.key, g.size)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.keepGroup(g)
	return nil
}

// keepGroup stores g, unless there is a group with its key already, and returns the group that is stored.
func (t *Task) keepGroup(g *group) *group {
	if t.groups == nil {
		t.groups = map[int32]*group{}
	}
	t.groups[g.key] = cmp.Or(t.groups[g.key], g)
	return t.groups[g.key]
}

func (t *Task) enterGroup(ctx context.Context, request GroupRequest) (*group, error) {
	if err := cmp.Or(causeOf(ctx), request.check()); err != nil {
		return nil, err
	}
	t.mutex.Lock()
	g := t.groups[request.Key]
	if g == nil {
		g = t.keepGroup(&group{key: request.Key, size: request.Size, formed: make(chan struct{})})
	}
	if g.failed == nil {
		g.failed = g.add(request)
		if g.failed != nil && g.ranks == nil {
			close(g.formed)
		}
	}
	t.mutex.Unlock()
	select {
	case <-g.formed:
	case <-ctx.Done():
		return nil, causeOf(ctx)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return g, g.failed
}

func (r GroupRequest) check() error {
	if r.Size < 1 {
		return status.Invalidf("group_size must be positive, not %d", r.Size)
	}
	_, err := rankOf(r.Device)
	return err
}

func rankOf(member Member) (rank, error) {
	name, err := device.ParseName(member.Name)
	if err != nil || name.Job == "" || name.Task == device.Any || name.ID == device.Any {
		return rank{}, status.Invalidf("a member of a group needs a device's full name, not %q", member.Name)
	}
	return rank{member, name.AddressSpace().String(), name.ID}, nil
}

// add admits a device, which may be in already, and forms the group when it is full.
func (g *group) add(request GroupRequest) error {
	if request.Size != g.size {
		return status.Errorf(status.Internal, "%s gives group %d the size %d, but it has the size %d",
			request.Device.Name, g.key, request.Size, g.size)
	}
	if member, isIn := named(g.members, request.Device.Name); isIn {
		if member != request.Device {
			return errRestarted(member.Name)
		}
		return nil
	}
	if g.ranks != nil {
		return status.Errorf(status.Internal, "%s cannot join group %d, which already has its %d members",
			request.Device.Name, g.key, g.size)
	}
	g.members = append(g.members, request.Device)
	if len(g.members) < int(g.size) {
		return nil
	}
	return g.form()
}

func (g *group) form() (err error) {
	ranks := make([]rank, g.size)
	for i, member := range g.members {
		ranks[i], err = rankOf(member)
		if err != nil {
			return err
		}
	}
	slices.SortFunc(ranks, func(a, b rank) int { return cmp.Or(strings.Compare(a.task, b.task), a.id-b.id) })
	for i, r := range ranks {
		g.members[i] = r.Member
	}
	g.ranks = ranks
	close(g.formed)
	return nil
}

// rankNamed returns the rank of a device, or -1.
func (g *group) rankNamed(name string) int {
	return slices.IndexFunc(g.ranks, func(r rank) bool { return r.Name == name })
}

// tasks returns the ranks of each task, in order.
func (g *group) tasks() (tasks [][]int) {
	for i, r := range g.ranks {
		if i == 0 || r.task != g.ranks[i-1].task {
			tasks = append(tasks, nil)
		}
		tasks[len(tasks)-1] = append(tasks[len(tasks)-1], i)
	}
	return tasks
}

// CountTasks returns how many tasks the members of a group are in.
func CountTasks(members []Member) int {
	tasks := map[string]bool{}
	for _, member := range members {
		task, _, _ := strings.Cut(member.Name, "/device:")
		tasks[task] = true
	}
	return len(tasks)
}
