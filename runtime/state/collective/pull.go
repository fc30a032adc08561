package collective

import (
	"context"

	"libtfgo/runtime/base/status"
)

// PullRequest asks another task for what it posts.
type PullRequest struct {
	Step int64
	Key  string
	From Member
	To   string
	// ID tells a call that a proxy has repeated from a new one. Zero is never taken for a repeat.
	ID int64
}

// pull fills into from a device of another task.
func (t *Task) pull(ctx context.Context, s *step, key, task, from, to string, into []byte) error {
	peers := t.place().Peers
	if peers == nil {
		return errNoCluster(task)
	}
	ctx, stop := until(ctx, &s.outgoing)
	defer stop()
	if err := causeOf(ctx); err != nil {
		return err
	}
	incarnation, err := t.incarnation(ctx, peers, task, from)
	if err == nil {
		err = peers.Pull(ctx, task, PullRequest{Step: s.id, Key: key, From: Member{from, incarnation}, To: to}, into)
	}
	return explain(ctx, err)
}

// ServePull waits for the post that another task asks for, and lends its bytes to take.
func (t *Task) ServePull(ctx context.Context, request PullRequest, take Take) error {
	source, err := t.place().local(request.From.Name)
	if err != nil {
		return err
	}
	if source.Incarnation != request.From.Incarnation {
		return errRestarted(source.FullName)
	}
	t.mutex.Lock()
	s, isNew := t.holdStepLocked(request.Step), t.pulls.add(request.ID)
	t.mutex.Unlock()
	defer t.releaseStep(s)
	if !isNew {
		return status.Errorf(status.Aborted, "the request with the id %d has been received before", request.ID)
	}
	return s.await(ctx, request.Key, &party{take: take})
}

// await is meet for a caller that waits.
func (s *step) await(ctx context.Context, key string, p *party) error {
	if err := causeOf(ctx); err != nil {
		return err
	}
	outcome := make(chan error, 1)
	p.done = func(err error) { outcome <- err }
	s.meet(key, p, nil)
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		s.withdraw(key, p, causeOf(ctx))
		return <-outcome
	}
}

// recent is a map that keeps at least its last recentCount entries, and at most twice as many.
type recent[K comparable, V any] struct{ newer, older map[K]V }

const recentCount = 1 << 14

func (r *recent[K, V]) get(key K) (V, bool) {
	if value, found := r.newer[key]; found {
		return value, true
	}
	value, found := r.older[key]
	return value, found
}

func (r *recent[K, V]) put(key K, value V) {
	if r.newer == nil || len(r.newer) == recentCount {
		r.older, r.newer = r.newer, map[K]V{}
	}
	r.newer[key] = value
}

type recentIDs struct{ recent[int64, struct{}] }

// add reports whether id is new.
func (r *recentIDs) add(id int64) bool {
	if _, seen := r.get(id); seen && id != 0 {
		return false
	}
	r.put(id, struct{}{})
	return true
}
