package batch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// echo takes a second to give back its input. It refuses negative numbers, and notes the shape of each run.
type echo struct {
	mutex sync.Mutex
	runs  []string
	// sums makes it give a scalar, whatever the batch.
	sums bool
}

func (e *echo) RunContext(ctx context.Context, inputs []model.Input) ([]*tensor.Tensor, error) {
	x := inputs[0].Value
	if ctx.Err() == nil {
		e.mutex.Lock()
		e.runs = append(e.runs, x.Shape().String())
		e.mutex.Unlock()
	}
	select {
	case <-ctx.Done():
		return nil, status.Errorf(status.Cancelled, "stopped")
	case <-time.After(time.Second):
	}
	switch {
	case slices.Min(tensor.Data[float32](x)) < 0:
		return nil, status.Invalidf("negative")
	case e.sums:
		return []*tensor.Tensor{tensor.Scalar(float32(x.Count()))}, nil
	}
	return []*tensor.Tensor{x.Retain()}, nil
}

// request arrives a millisecond after the one before it.
type request struct {
	shape tensor.Shape
	bad   bool
	// patience is how long its client waits, or 0 for ever.
	patience time.Duration
	want     status.Code
}

func rows(count int) request { return request{shape: tensor.Shape{count, 2}} }

func leavesSoon() request {
	const soon = 100 * time.Millisecond
	return request{shape: tensor.Shape{1, 2}, patience: soon, want: status.Cancelled}
}

func TestQueue(t *testing.T) {
	const wait = time.Minute
	usual := Options{Size: 4, Timeout: wait, WaitingRows: 100, Threads: 1}
	eager, padding, short := usual, usual, usual
	eager.Timeout, padding.AllowedSizes, short.WaitingRows = 0, []int{2, 4}, 2
	for name, c := range map[string]struct {
		options  Options
		requests []request
		sums     bool
		runs     []string
		seconds  int
	}{
		"a full batch starts at once": {usual, []request{rows(1), rows(2), rows(1)}, false, []string{"[4,2]"}, 1},
		"another waits for its time":  {usual, []request{rows(1), rows(2)}, false, []string{"[3,2]"}, 61},
		"a request is never split":    {usual, []request{rows(3), rows(2), rows(2)}, false, []string{"[3,2]", "[4,2]"}, 2},
		"shapes stay apart": {usual, []request{rows(2), {shape: tensor.Shape{2, 3}}, rows(2), {shape: tensor.Shape{2, 3}}},
			false, []string{"[4,2]", "[4,3]"}, 2},
		"large ones and scalars run alone": {usual, []request{rows(5), {}}, false, []string{"[5,2]", "[]"}, 1},
		"without a timeout, those that arrive during a run join": {eager, []request{rows(1), rows(1), rows(2)}, false,
			[]string{"[1,2]", "[3,2]"}, 2},
		"padding":        {padding, []request{rows(1), rows(2)}, false, []string{"[4,2]"}, 61},
		"padding of one": {padding, []request{rows(1)}, false, []string{"[2,2]"}, 61},
		"a bad request fails alone": {usual,
			[]request{rows(2), {shape: tensor.Shape{2, 2}, bad: true, want: status.InvalidArgument}},
			false, []string{"[4,2]", "[2,2]", "[2,2]"}, 2},
		"outputs without rows": {usual, []request{rows(2), rows(2)}, true, []string{"[4,2]", "[2,2]", "[2,2]"}, 2},
		"a full queue": {short, []request{rows(2), {shape: tensor.Shape{1, 2}, want: status.Unavailable}}, false,
			[]string{"[2,2]"}, 61},
		"one leaves before the run": {usual, []request{leavesSoon(), rows(2)}, false, []string{"[2,2]"}, 61},
		"all leave before the run":  {usual, []request{leavesSoon()}, false, nil, 0},
		"one leaves during the run": {usual, []request{leavesSoon(), rows(3)}, false, []string{"[4,2]"}, 1},
		"all leave during the run":  {eager, []request{leavesSoon()}, false, []string{"[1,2]"}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			before, start := buffer.InUse(), time.Now()
			runner, queue := &echo{sums: c.sums}, NewQueue(&c.options, func(int) {})
			var clients sync.WaitGroup
			for i, r := range c.requests {
				clients.Go(func() { r.check(t, name, queue, runner, i) })
				time.Sleep(time.Millisecond)
			}
			clients.Wait()
			queue.Wait()
			if seconds := int(time.Since(start).Seconds()); !slices.Equal(runner.runs, c.runs) || seconds != c.seconds {
				t.Errorf("%s: the runs were %v in %d s, want %v in %d s", name, runner.runs, seconds, c.runs, c.seconds)
			}
			if held := buffer.InUse() - before; held != 0 || queue.waitingRows != 0 || len(queue.open) != 0 {
				t.Errorf("%s: %d bytes, %d rows and %d batches are left", name, held, queue.waitingRows, len(queue.open))
			}
		})
	}
}

func (r request) check(t *testing.T, name string, queue *Queue, runner *echo, index int) {
	ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(r.patience, time.Hour))
	defer cancel()
	want := make([]float32, r.shape.Count())
	for i := range want {
		want[i] = float32(100*index + i)
	}
	if r.bad {
		want[0] = -1
	}
	x := tensor.Of(r.shape, want...)
	defer x.Release()
	outputs, err := queue.Run(ctx, runner, []model.Input{{Name: "x", Value: x}})
	defer tensor.ReleaseAll(outputs)
	shape := r.shape
	if runner.sums {
		want, shape = []float32{float32(len(want))}, nil
	}
	if status.CodeOf(err) != r.want {
		t.Errorf("%s: request %d gave %v, want %v", name, index, err, r.want)
	} else if err == nil && (!slices.Equal(tensor.Data[float32](outputs[0]), want) || !outputs[0].Shape().Equal(shape)) {
		t.Errorf("%s: request %d gave %v %v, want %v", name, index, outputs[0], tensor.Data[float32](outputs[0]), want)
	}
}
