package ctc

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "CTCGreedyDecoder", New: newGreedyDecoder},
		op.Def{Name: "CTCBeamSearchDecoder", New: newBeamDecoder},
	)
}

// path is one labelling of a sequence.
type path struct {
	labels []int64
	score  float64
}

// decoder returns the kernel of an op that finds count paths for each sequence. The outputs are the indices, values
// and shape of a sparse matrix for each of them, and then the scores.
func decoder(count int, decode func(c *op.Call, in scores, sequence, steps int) []path) op.Kernel {
	rule := func(s *op.Shapes) {
		batch, lengths := s.Ranked(0, 3)[1], s.Ranked(1, 1)
		if batch == tensor.Unknown {
			batch = lengths[0]
		}
		for rank := range count {
			s.Set(rank, tensor.Unknown, 2)
			s.Set(count+rank, tensor.Unknown)
			s.Set(2*count+rank, 2)
		}
		s.Set(3*count, batch, count)
	}
	run := func(c *op.Call) {
		in, lengths := scoresOf(c), op.In[int32](c, 1)
		if len(lengths) != in.batch {
			status.Throw(status.Errorf(status.FailedPrecondition,
				"sequence_length must have an element for each of the %d sequences, got %d", in.batch, len(lengths)))
		}
		for sequence, length := range lengths {
			if int(length) > in.steps {
				status.Throw(status.Errorf(status.FailedPrecondition, "sequence_length[%d] is %d, and there are only %d steps",
					sequence, length, in.steps))
			}
		}
		paths, pathScores := buffer.Make[[]path](in.batch), c.Temp(tensor.Float64, in.batch, count)
		c.Team().Tasks(in.batch, func(_, sequence int) {
			paths[sequence] = decode(c, in, sequence, int(lengths[sequence]))
			for rank, found := range paths[sequence] {
				tensor.Data[float64](pathScores)[sequence*count+rank] = found.score
			}
		})
		for rank := range count {
			emitLabels(c, paths, rank, count)
		}
		emitFloats(c, 3*count, pathScores)
	}
	return op.Kernel{Shape: rule, Run: run}
}

// emitLabels gives the sparse matrix whose rows are the paths of one rank.
func emitLabels(c *op.Call, paths [][]path, rank, count int) {
	total, longest := 0, 0
	for _, found := range paths {
		total, longest = total+len(found[rank].labels), max(longest, len(found[rank].labels))
	}
	indices := tensor.Data[int64](c.Allocate(rank, total, 2))[:0]
	values := tensor.Data[int64](c.Allocate(count+rank, total))[:0]
	for sequence, found := range paths {
		for place, label := range found[rank].labels {
			indices, values = append(indices, int64(sequence), int64(place)), append(values, label)
		}
	}
	copy(op.Out[int64](c, 2*count+rank), []int64{int64(len(paths)), int64(longest)})
}

func newGreedyDecoder(a *op.Attrs) op.Kernel {
	merges, blankIndex := a.Bool("merge_repeated"), a.Int("blank_index")
	return decoder(1, func(_ *op.Call, in scores, sequence, steps int) []path {
		if blankIndex < -in.classes || blankIndex >= in.classes {
			status.Refusef("blank_index is %d, and there are %d classes", blankIndex, in.classes)
		}
		found, blank, previous := path{}, (blankIndex+in.classes)%in.classes, -1
		for step := range steps {
			best, greatest := likeliest(in.row(step, sequence))
			if best != blank && (!merges || best != previous) {
				found.labels = append(found.labels, int64(best))
			}
			found.score, previous = found.score-greatest, best
		}
		return []path{found}
	})
}

func likeliest(logits []float64) (best int, greatest float64) {
	greatest = logits[0]
	for class, logit := range logits {
		if logit > greatest {
			best, greatest = class, logit
		}
	}
	return best, greatest
}

func newBeamDecoder(a *op.Attrs) op.Kernel {
	width, count, merges := a.Int("beam_width"), a.Int("top_paths"), a.Bool("merge_repeated")
	return decoder(count, func(c *op.Call, in scores, sequence, steps int) []path {
		search := newBeam(width, c.Team().Cancel)
		for step := range steps {
			search.advance(in.row(step, sequence))
		}
		best := search.ranked()
		if len(best) < count {
			status.Refusef("top_paths is %d, and a beam of width %d holds only %d paths for sequence %d",
				count, width, len(best), sequence)
		}
		paths := make([]path, count)
		for rank := range paths {
			paths[rank] = path{best[rank].labels(merges), best[rank].now.total}
		}
		return paths
	})
}
