package grad

import (
	"cmp"

	"libtfgo/runtime/base/status"
)

// Outside loops, the gradient of a Switch is a Merge, and that of a Merge is a Switch. So the gradient of the branch
// that was not taken does not run.
func init() {
	defineAll("Switch RefSwitch", func(s *step) []value {
		refuseInLoop(s)
		sides, dtype := make([]value, 2), typeOf(cmp.Or(s.dys...))
		for i, dy := range s.dys {
			sides[i] = dy
			if dy == none {
				sides[i] = s.zeros(s.out[i], dtype)
			}
		}
		return []value{s.op("Merge", sides)}
	})
	defineAll("Merge RefMerge", func(s *step) []value {
		refuseInLoop(s)
		gradients := make([]value, len(s.in))
		for i := range gradients {
			if s.dy != none && s.wants(i) {
				gradients[i] = s.ops("Switch", s.dy, s.op("Equal", s.out[1], i))[1]
			}
		}
		return gradients
	})
}

// refuseInLoop throws if the node is in a loop. The tape records a value in every round, and a branch may give none.
func refuseInLoop(s *step) {
	if s.tape != nil {
		status.Throw(status.Unimplementedf("a branch inside a loop cannot be differentiated; use SelectV2"))
	}
}
