// Package batch runs requests of like shapes together.
package batch

import (
	"context"
	"slices"
	"sync"
	"time"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Runner is what a queue needs of a model.Runner.
type Runner interface {
	RunContext(ctx context.Context, inputs []model.Input) ([]*tensor.Tensor, error)
}

// Queue gathers the requests of one model into batches. It is safe for concurrent use.
type Queue struct {
	options *Options
	// observe is told the rows of each batch that starts.
	observe func(rows int)
	threads spawn.Group

	// mutex also guards the batches that wait, and who has left those that run.
	mutex sync.Mutex
	// waiting has the batches that have not started, oldest first, and open those of them that take more requests.
	waiting     []*batch
	open        map[kind]*batch
	waitingRows int
	running     int
	// unsuited are the runners that have given something other than a row for each row.
	unsuited map[Runner]bool
}

// kind is what the requests of a batch have in common.
type kind struct {
	runner Runner
	form   string
}

type batch struct {
	kind
	members []*member
	rows    int
	// due is set once the batch is full or has waited long enough.
	due   bool
	timer *time.Timer
	// cancel is nil until the batch starts.
	cancel context.CancelFunc
}

// member is a request in a batch. It has references of its own to the inputs, since its caller may leave.
type member struct {
	inputs []model.Input
	rows   int
	done   chan outcome
	left   bool
}

type outcome struct {
	outputs []*tensor.Tensor
	err     error
	// runAlone says that the batch has given nothing, and that the request must be run by itself.
	runAlone bool
}

// NewQueue returns a queue that tells observe the size of each batch.
func NewQueue(options *Options, observe func(rows int)) *Queue {
	return &Queue{options: options, observe: observe, open: map[kind]*batch{}, unsuited: map[Runner]bool{}}
}

// Run is runner.RunContext, together with other requests if the inputs allow that. If a batch fails, each of its
// requests is run by itself, so that only the bad ones fail.
func (q *Queue) Run(ctx context.Context, runner Runner, inputs []model.Input) ([]*tensor.Tensor, error) {
	rows := rowsOf(inputs)
	if rows == 0 || rows > q.options.Size {
		return runner.RunContext(ctx, inputs)
	}
	m := &member{inputs: slices.Clone(inputs), rows: rows, done: make(chan outcome, 1)}
	b, err := q.join(kind{runner, formOf(inputs)}, m)
	if err != nil {
		return nil, err
	}
	if b != nil {
		select {
		case result := <-m.done:
			if !result.runAlone {
				return result.outputs, result.err
			}
		case <-ctx.Done():
			q.leave(b, m) // The runner then only says why the context has ended.
		}
	}
	return runner.RunContext(ctx, inputs)
}

// Wait returns once no batch runs. No call of Run may be under way.
func (q *Queue) Wait() { q.threads.Wait() }

// join returns the batch that has taken the member, or nil if its runner does not suit batches.
func (q *Queue) join(k kind, m *member) (*batch, error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.unsuited[k.runner] {
		return nil, nil
	}
	if q.waitingRows+m.rows > q.options.WaitingRows {
		return nil, status.Errorf(status.Unavailable,
			"the batching queue is full: %d rows wait, and max_enqueued_batches allows %d; try again later",
			q.waitingRows, q.options.WaitingRows)
	}
	b := q.open[k]
	if b != nil && b.rows+m.rows > q.options.Size {
		q.seal(b)
		b = nil
	}
	if b == nil {
		b = q.newBatch(k)
	}
	for _, input := range m.inputs {
		input.Value.Retain()
	}
	b.members = append(b.members, m)
	b.rows += m.rows
	q.waitingRows += m.rows
	if b.rows == q.options.Size {
		q.seal(b)
	}
	q.startDue()
	return b, nil
}

func (q *Queue) newBatch(k kind) *batch {
	b := &batch{kind: k, due: q.options.Timeout == 0}
	if !b.due {
		b.timer = spawn.After(q.options.Timeout, func() {
			q.mutex.Lock()
			defer q.mutex.Unlock()
			b.due = true
			q.startDue()
		})
	}
	q.open[k] = b
	q.waiting = append(q.waiting, b)
	return b
}

// seal keeps further requests out of a batch, and lets it start.
func (q *Queue) seal(b *batch) {
	b.due = true
	if q.open[b.kind] == b {
		delete(q.open, b.kind)
	}
	if b.timer != nil {
		b.timer.Stop()
	}
}

// remove takes a batch that waits out of the queue.
func (q *Queue) remove(b *batch) {
	q.seal(b)
	q.waiting = slices.DeleteFunc(q.waiting, func(other *batch) bool { return other == b })
	q.waitingRows -= b.rows
}

// startDue starts the oldest batches that are due, while there are threads for them.
func (q *Queue) startDue() {
	for q.running < q.options.Threads {
		at := slices.IndexFunc(q.waiting, func(b *batch) bool { return b.due })
		if at < 0 {
			return
		}
		b := q.waiting[at]
		q.remove(b)
		q.running++
		var ctx context.Context
		ctx, b.cancel = context.WithCancel(context.Background())
		q.threads.Go(func() { q.finish(b, q.run(ctx, b)) })
	}
}

// leave withdraws a member. A batch that runs is cancelled when its last member has left.
func (q *Queue) leave(b *batch, m *member) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	m.left = true
	switch {
	case len(m.done) > 0:
		tensor.ReleaseAll((<-m.done).outputs)
	case b.cancel == nil:
		release(m.inputs)
		b.members = slices.DeleteFunc(b.members, func(other *member) bool { return other == m })
		b.rows -= m.rows
		q.waitingRows -= m.rows
		if len(b.members) == 0 {
			q.remove(b)
		}
	case !slices.ContainsFunc(b.members, func(other *member) bool { return !other.left }):
		b.cancel()
	}
}

// run returns an outcome for each member.
func (q *Queue) run(ctx context.Context, b *batch) []outcome {
	q.observe(b.rows)
	outcomes := make([]outcome, len(b.members))
	err := status.Try(func() {
		if only := b.members[0]; only.rows == q.options.padded(b.rows) {
			outcomes[0].outputs, outcomes[0].err = b.runner.RunContext(ctx, only.inputs)
		} else {
			q.runTogether(ctx, b, outcomes)
		}
	})
	for i := range outcomes {
		outcomes[i].runAlone = err != nil
	}
	return outcomes
}

// runTogether fills in the outputs of each member, or throws.
func (q *Queue) runTogether(ctx context.Context, b *batch, outcomes []outcome) {
	rows := q.options.padded(b.rows)
	var inputs []model.Input
	defer func() { release(inputs) }()
	for i, input := range b.members[0].inputs {
		inputs = append(inputs, model.Input{Name: input.Name, Value: stack(b.members, i, rows)})
	}
	outputs := status.Must(b.runner.RunContext(ctx, inputs))
	defer tensor.ReleaseAll(outputs)
	if !hasRows(outputs, rows) {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.unsuited[b.runner] = true
		status.Refusef("an output does not have the %d rows of its batch", rows)
	}
	start := 0
	for i, m := range b.members {
		outcomes[i].outputs = cut(outputs, start, m.rows)
		start += m.rows
	}
}

// finish hands out the outcomes, and gives the thread to the next batch.
func (q *Queue) finish(b *batch, outcomes []outcome) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	b.cancel()
	for i, m := range b.members {
		release(m.inputs)
		if m.left {
			tensor.ReleaseAll(outcomes[i].outputs)
		} else {
			m.done <- outcomes[i]
		}
	}
	q.running--
	q.startDue()
}
