package grad

import (
	"cmp"

	"libtfgo/runtime/base/status"
)

// A Switch and a Merge outside loops are each other's gradient. What belongs to the branch not taken does not run.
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

// refuseInLoop throws in a loop, whose tape needs a value from every round.
func refuseInLoop(s *step) {
	if s.tape != nil {
		status.Throw(status.Unimplementedf("a branch inside a loop cannot be differentiated; use SelectV2"))
	}
}
