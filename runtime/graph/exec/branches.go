package exec

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// A recommender has a short branch of ops for each feature. None of them is worth sharing between threads, so the
// branches run side by side instead.

const (
	// A fan has at least minBranches and minFanSteps. A step that joins or feeds that many branches ends one.
	minBranches, minFanSteps = 4, 16
	// The branches must take minFanTime together to repay a second thread. A step of maxStepTime uses the threads itself.
	minFanTime, maxStepTime = 30 * time.Microsecond, 40 * time.Microsecond
)

// fan is some neighbouring steps that only read, as branches that do not depend on each other.
type fan struct {
	branches [][]step
	steps    int
	// shared are the slots that are emptied when all the branches have read them.
	shared []slot
	// pays is set if the last run took such a time that threads would help.
	pays atomic.Bool
}

// withFans returns the steps with each fan as one.
func withFans(steps []step, slots int) (joined []step) {
	readers := make([]int, slots)
	for _, s := range steps {
		s.eachSlotRead(func(o *operand) { readers[o.slot]++ })
	}
	feedsMany := func(output slot) bool { return output != noSlot && readers[output] >= minBranches }
	open := newBranches()
	for _, s := range steps {
		isMovable := s.node != nil && s.node.OnlyReads()
		if !isMovable || len(open.readBy(&s)) >= minBranches || slices.ContainsFunc(s.outputs, feedsMany) {
			joined, open = append(open.appendTo(joined), s), newBranches()
		} else {
			open.add(s)
		}
	}
	return open.appendTo(joined)
}

func (s *step) eachSlotRead(visit func(*operand)) {
	for i := range s.inputs {
		if s.inputs[i].constant == nil {
			visit(&s.inputs[i])
		}
	}
}

// branches sorts steps by what they read of each other. A branch is known by the index of its last step.
type branches struct {
	steps []step
	// later leads from a step towards the last of its branch, and writer from a slot to the step that fills it.
	later  []int
	writer map[slot]int
}

func newBranches() *branches { return &branches{writer: map[slot]int{}} }

func (b *branches) branchOf(index int) int {
	for b.later[index] != index {
		b.later[index] = b.later[b.later[index]]
		index = b.later[index]
	}
	return index
}

// readBy returns the branches whose results a step reads.
func (b *branches) readBy(s *step) (read []int) {
	s.eachSlotRead(func(o *operand) {
		if index, isInside := b.writer[o.slot]; isInside {
			read = append(read, b.branchOf(index))
		}
	})
	slices.Sort(read)
	return slices.Compact(read)
}

func (b *branches) add(s step) {
	index := len(b.steps)
	for _, branch := range b.readBy(&s) {
		b.later[branch] = index
	}
	for _, output := range s.outputs {
		b.writer[output] = index
	}
	b.steps, b.later = append(b.steps, s), append(b.later, index)
}

// appendTo appends a fan if the branches are many and none has most of the steps, and otherwise the steps.
func (b *branches) appendTo(steps []step) []step {
	if len(b.steps) < minFanSteps {
		return append(steps, b.steps...)
	}
	f, numbers := &fan{steps: len(b.steps)}, map[int]int{}
	for i, s := range b.steps {
		number, isKnown := numbers[b.branchOf(i)]
		if !isKnown {
			number = len(f.branches)
			numbers[b.branchOf(i)], f.branches = number, append(f.branches, nil)
		}
		f.branches[number] = append(f.branches[number], s)
	}
	longest := slices.MaxFunc(f.branches, func(a, b []step) int { return cmp.Compare(len(a), len(b)) })
	if len(f.branches) < minBranches || 2*len(longest) > f.steps {
		return append(steps, b.steps...)
	}
	f.keepSharedSlots()
	return append(steps, step{fan: f})
}

// keepSharedSlots stops a branch from taking a tensor out of a slot that another branch reads too.
func (f *fan) keepSharedSlots() {
	const several = -1
	reader := map[slot]int{}
	f.eachSlotRead(func(branch int, o *operand) {
		if earlier, isRead := reader[o.slot]; isRead && earlier != branch {
			branch = several
		}
		reader[o.slot] = branch
	})
	f.eachSlotRead(func(_ int, o *operand) {
		if o.last && reader[o.slot] == several {
			o.last, f.shared = false, append(f.shared, o.slot)
		}
	})
}

func (f *fan) eachSlotRead(visit func(branch int, o *operand)) {
	for branch, steps := range f.branches {
		for _, s := range steps {
			s.eachSlotRead(func(o *operand) { visit(branch, o) })
		}
	}
}

func (s *state) runFan(f *fan) (err error) {
	var took time.Duration
	if f.pays.Load() && s.env.Team.Size() > 1 {
		took, err = s.runSideBySide(f.branches)
	} else {
		took, err = s.runBranches(f.branches)
	}
	if pays := took >= minFanTime && took < time.Duration(f.steps)*maxStepTime; pays != f.pays.Load() {
		f.pays.Store(pays)
	}
	for _, shared := range f.shared {
		s.store(shared, nil)
	}
	return err
}

func (s *state) runBranches(branches [][]step) (took time.Duration, err error) {
	start := time.Now()
	for i := 0; i < len(branches) && err == nil; i++ {
		err = s.runSteps(branches[i])
	}
	return time.Since(start), err
}

// fanPart is a state for some neighbouring branches, and how they ended.
type fanPart struct {
	state
	took time.Duration
	err  error
}

// runSideBySide returns the time of all threads together, and the error that one thread would have met first.
func (s *state) runSideBySide(branches [][]step) (took time.Duration, err error) {
	const partsPerThread = 3
	count := min(len(branches), partsPerThread*s.env.Team.Size())
	for len(s.parts) < count {
		s.parts = append(s.parts, new(fanPart))
	}
	cancelled := status.Try(func() {
		s.env.Team.Tasks(count, func(_, i int) {
			part := s.parts[i]
			part.slots, part.env, part.device = s.slots, s.env, s.device
			part.took, part.err = part.runBranches(branches[i*len(branches)/count : (i+1)*len(branches)/count])
		})
	})
	for _, part := range s.parts[:count] {
		took, err, s.ops = took+part.took, cmp.Or(err, part.err), s.ops+part.ops
		part.env, part.ops, part.took, part.err = op.Env{}, 0, 0, nil
	}
	return took, cmp.Or(err, cancelled)
}
