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
	ctx, stop := s.outgoing.Context(ctx)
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

// await enters p in the table, and waits until its counterpart has come or ctx has ended.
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
