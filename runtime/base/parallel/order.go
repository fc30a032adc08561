package parallel

import (
	"sync/atomic"
	"time"

	"libtfgo/runtime/base/status"
)

// InOrder calls body once for each task below count. The tasks start in order, so each may wait for earlier ones: await
// returns when the given task and all before it are done. It throws as Tasks does.
func (t Team) InOrder(count int, body func(task int, await func(task int))) {
	var started, done atomic.Int64
	var failure atomic.Pointer[error]
	await := func(task int) {
		for !spinUntil(func() bool { return done.Load() > int64(task) || failure.Load() != nil }) {
			time.Sleep(spinTime)
		}
		if err := failure.Load(); err != nil {
			status.Throw(*err)
		}
	}
	runSome := func() {
		for task := int(started.Add(1)) - 1; task < count; task = int(started.Add(1)) - 1 {
			status.Check(t.Cancel.Err())
			body(task, await)
			await(task - 1)
			done.Add(1)
		}
	}
	t.Tasks(min(t.Size(), count), func(_, _ int) {
		if err := status.Try(runSome); err != nil {
			failure.CompareAndSwap(nil, &err)
			status.Throw(err)
		}
	})
}
