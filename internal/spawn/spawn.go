// Package spawn starts every goroutine of the library. A panic that nobody catches would end the host's process, so
// each function here catches those of its work and writes them to stderr.
//
// That is the last resort. If someone waits for the outcome, the work must also catch its own failure, with
// status.Try, and pass it on.
package spawn

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"libtfgo/internal/warn"
)

// Go runs work on a new goroutine.
func Go(work func()) { go run(work) }

// After is time.AfterFunc.
func After(delay time.Duration, work func()) *time.Timer {
	return time.AfterFunc(delay, func() { run(work) })
}

// OnDone is context.AfterFunc.
func OnDone(ctx context.Context, work func()) (stop func() bool) {
	return context.AfterFunc(ctx, func() { run(work) })
}

// OnCollect runs cleanup some time after object has become unreachable. Cleanup must not refer to the object.
func OnCollect[T any](object *T, cleanup func()) { runtime.AddCleanup(object, run, cleanup) }

// Group is a set of goroutines that can be waited for. The zero value is ready.
type Group struct{ running sync.WaitGroup }

// Go runs work on a new goroutine of the group.
func (g *Group) Go(work func()) {
	g.running.Add(1)
	go func() {
		defer g.running.Done()
		run(work)
	}()
}

// Wait returns once every goroutine of the group has returned or panicked.
func (g *Group) Wait() { g.running.Wait() }

func run(work func()) {
	defer func() {
		if problem := recover(); problem != nil {
			warn.Printf("a bug in libtfgo has ended work in the background: %v\n%s", problem, debug.Stack())
		}
	}()
	work()
}
