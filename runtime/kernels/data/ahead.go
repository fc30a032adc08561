package data

import (
	"sync"
	"time"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

const (
	// worthSharing is the least time for an element that repays handing it from one thread to another.
	worthSharing = 20 * time.Microsecond
	// costMemory is about how many recent elements the estimate of that time follows.
	costMemory = 8
)

// room says how far a stage may work ahead of its reader.
type room struct {
	elements, bytes int
	// calls is how many elements may be in the making at once.
	calls int
	// seats has a value for each goroutine at work. Several stages may share it.
	seats chan struct{}
}

// ahead makes elements on other threads before they are asked for, and gives them out in order.
//
// A goroutine ends when there is no more room, so an iterator that is not read has none. A reader that finds nothing
// under way does the work itself, so elements that are quick to make never change threads.
type ahead struct {
	room
	env   op.Env
	stop  cancel.Manager
	input *iterator
	// finish, if set, takes over an element of the input, on many threads at once. A nil result ends the dataset.
	finish  func(*op.Env, element) element
	workers spawn.Group

	mutex   sync.Mutex
	changed sync.Cond
	tasks   []*task
	// busy counts the tasks that are not done, and held the bytes of those that are.
	busy, held int
	// reading is set while a thread uses the input.
	reading, ended bool
	cost           time.Duration
}

// task is the making of one element.
type task struct {
	result element
	err    error
	bytes  int
	done   bool
}

// workAhead returns the producer for it. Open starts the input, in an environment that closing it cancels.
func (it *iterator) workAhead(r room, open func(*op.Env) *iterator, finish func(*op.Env, element) element) producer {
	a := &ahead{room: r, env: *it.env, finish: finish}
	if r.calls > 1 {
		a.cost = worthSharing // The second call need not wait until the first has been timed.
	}
	a.changed.L, a.env.Team.Cancel = &a.mutex, &a.stop
	it.onClose(a.stop.Follow(it.env.Team.Cancel))
	a.input = open(&a.env)
	it.onClose(a.close)
	return a.next
}

func (a *ahead) next() element {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if len(a.tasks) == 0 {
		a.perform()
	}
	first := a.tasks[0]
	for !first.done {
		a.changed.Wait()
	}
	a.tasks[0] = nil
	a.tasks = a.tasks[1:]
	a.held -= first.bytes
	if len(a.tasks) <= a.elements/2 { // Leave enough room for a goroutine to be worth its start.
		a.hire()
	}
	return status.Must(first.result, first.err)
}

// wantsHelp reports whether other threads should start more tasks. It needs the mutex, as do hire and perform.
func (a *ahead) wantsHelp() bool {
	return a.cost >= worthSharing && !a.ended && len(a.tasks) < a.elements && a.held < a.bytes && a.stop.Err() == nil
}

// hire starts a goroutine, if there is work and a seat for it.
func (a *ahead) hire() {
	if a.busy < a.calls && a.wantsHelp() {
		select {
		case a.seats <- struct{}{}:
			a.workers.Go(a.help)
		default:
		}
	}
}

func (a *ahead) help() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for a.wantsHelp() {
		if a.reading || a.busy >= a.calls {
			a.changed.Wait()
		} else {
			a.perform()
		}
	}
	<-a.seats
}

// perform adds a task and does it.
func (a *ahead) perform() {
	t, start := new(task), time.Now()
	a.tasks = append(a.tasks, t)
	a.busy++
	a.reading = true
	a.unlocked(t, a.input.next)
	a.reading = false
	if t.result != nil && a.finish != nil {
		a.changed.Broadcast()
		a.hire()
		read := t.result
		a.unlocked(t, func() element { return a.finish(&a.env, read) })
	}
	t.done = true
	a.busy--
	a.held += t.bytes
	a.ended = a.ended || t.result == nil && t.err == nil
	a.cost += (time.Since(start) - a.cost) / costMemory
	a.changed.Broadcast()
}

// unlocked gives a task the outcome of one of its steps, which runs without the mutex.
func (a *ahead) unlocked(t *task, step producer) {
	a.mutex.Unlock()
	defer a.mutex.Lock()
	t.result = nil
	t.err = status.Try(func() { t.result = step() })
	t.bytes = t.result.bytes()
}

// close returns when the goroutines have ended.
func (a *ahead) close() {
	a.stop.Cancel(cancel.ErrCancelled)
	a.workers.Wait()
	a.input.close()
	for _, t := range a.tasks {
		t.result.release()
	}
}
