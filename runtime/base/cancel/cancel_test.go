package cancel

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"libtfgo/runtime/base/status"
)

func TestCallbacksRunOnceAndInOrder(t *testing.T) {
	var m Manager
	var ran []int
	for i := range 5 {
		stop := m.Notify(func() { ran = append(ran, i) })
		if i == 2 {
			stop()
		}
	}
	first := errors.New("first")
	m.Cancel(first)
	m.Cancel(ErrCancelled)
	<-m.Finished()
	m.Notify(func() { ran = append(ran, 9) })
	if !slices.Equal(ran, []int{0, 1, 3, 4, 9}) || !errors.Is(m.Err(), first) || m.HasCallbacks() {
		t.Errorf("callbacks %v ran, and the cause is %v", ran, m.Err())
	}
}

func TestACallbackMayUseItsManager(t *testing.T) {
	var m Manager
	token, accepted := m.NewToken(), true
	m.Register(token, func() {
		m.Cancel(ErrCancelled)
		accepted = m.TryDeregister(token) || m.Register(m.NewToken(), func() {})
	})
	m.Cancel(ErrCancelled)
	if accepted {
		t.Error("a manager that was cancelling changed its callbacks")
	}
}

func TestFollow(t *testing.T) {
	var parent, child, former Manager
	child.Follow(&parent)
	former.Follow(&parent)()
	former.Follow(nil)
	parent.Cancel(ErrCancelled)
	if !errors.Is(child.Err(), ErrCancelled) || former.Err() != nil {
		t.Errorf("the follower has %v, and the one that stopped has %v", child.Err(), former.Err())
	}
}

func TestNoCallbackIsLostInARace(t *testing.T) {
	for range 500 {
		var m Manager
		var calls atomic.Int32
		var threads sync.WaitGroup
		threads.Go(func() { m.Notify(func() { calls.Add(1) }) })
		threads.Go(func() { m.Cancel(ErrCancelled) })
		threads.Wait()
		if calls.Load() != 1 {
			t.Fatalf("the callback ran %d times", calls.Load())
		}
	}
}

func TestCallbacksRunAfterOnePanics(t *testing.T) {
	var m Manager
	var ran []int
	failure := errors.New("failure")
	for i := range 4 {
		m.Notify(func() {
			ran = append(ran, i)
			if i == 1 {
				status.Throw(failure)
			}
		})
	}
	if err := status.Try(func() { m.Cancel(ErrCancelled) }); !errors.Is(err, failure) {
		t.Errorf("the caller got %v, want the callback's failure", err)
	}
	if !slices.Equal(ran, []int{0, 1, 2, 3}) {
		t.Errorf("the callbacks %v ran, want all four in order", ran)
	}
	select {
	case <-m.Finished():
	default:
		t.Error("cancelling has not finished")
	}
}
