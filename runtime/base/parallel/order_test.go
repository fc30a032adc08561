package parallel

import (
	"errors"
	"testing"

	"libtfgo/runtime/base/status"
)

func TestATaskInOrderSeesThoseThatItAwaits(t *testing.T) {
	for _, team := range []Team{{}, {Limit: 1}} {
		totals := make([]int, 80)
		team.InOrder(len(totals), func(task int, await func(int)) {
			if task > 0 {
				await(task - 1)
				totals[task] = totals[task-1] + task
			}
		})
		if got := totals[79]; got != 79*80/2 {
			t.Errorf("%+v summed to %d", team, got)
		}
	}
}

func TestAFailureEndsTheWaitOfLaterTasks(t *testing.T) {
	broken := errors.New("broken")
	err := status.Try(func() {
		Team{}.InOrder(50, func(task int, await func(int)) {
			await(task - 1)
			if task >= 7 {
				status.Throw(broken)
			}
		})
	})
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
