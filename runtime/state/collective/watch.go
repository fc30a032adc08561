package collective

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"libtfgo/runtime/base/status"
)

// watchInterval is how long a collective waits before, and between, its checks of the peers that it waits for.
// A post makes no call, so nothing else would tell it that its consumer has died.
const watchInterval = time.Second

// watch counts what a run waits for, by task.
type watch struct {
	mutex   sync.Mutex
	awaited map[string]int
}

// expect notes that the run waits for a rank, until the result is called.
func (r *run) expect(rank int) (arrived func()) {
	if r.isLocal(rank) {
		return func() {}
	}
	task := r.group.ranks[rank].task
	r.watch.add(task, 1)
	return func() { r.watch.add(task, -1) }
}

func (w *watch) add(task string, count int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.awaited == nil {
		w.awaited = map[string]int{}
	}
	w.awaited[task] += count
	if w.awaited[task] == 0 {
		delete(w.awaited, task)
	}
}

func (w *watch) tasks() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Sorted(maps.Keys(w.awaited))
}

// watchPeers fails the run if a task that it waits for is dead, frozen or restarted. It returns when the run ends.
func (r *run) watchPeers() {
	for {
		lost := map[string]error{}
		for _, task := range r.watch.tasks() {
			lost[task] = status.Try(func() { status.Check(r.task.CheckPeer(r.ctx, task, 0)) })
		}
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(watchInterval):
		}
		// A peer may end its process as soon as its part is done, so it counts as lost only if it is still awaited.
		for _, task := range r.watch.tasks() {
			if err := lost[task]; err != nil {
				r.fail(fmt.Errorf("waiting for %s: %w", task, err))
			}
		}
	}
}
