package layer

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
)

// ProjectedAttention is an attention together with its projections. A task takes a few heads of one example from the
// inputs of those to the result. So their queries, keys and values stay in the cache of one core, and the keys that a
// mask hides are never computed. Any number of threads may run it at once, with any layers of the same sizes.
type ProjectedAttention struct {
	*Attention
	// rows has those of each projection for the whole batch.
	rows [3]int
	// groupHeads is how many heads a task computes, or zero if the layers are better run in turn.
	groupHeads int
}

const (
	// Fewer rows than minProjectedRows do not repay reading the weights again for each example.
	minProjectedRows = 72
	// minGroupColumns repay the wait for their first panel of weights, and reading the input again.
	minGroupColumns = 64
	// The threads must be busy for at least minBusyShare of the time.
	minBusyShare = 0.9
)

// NewProjectedAttention takes an attention over the results of the layers, which have so many rows.
func NewProjectedAttention(a *Attention, layers *Projections, rows [3]int, threads int) *ProjectedAttention {
	p := &ProjectedAttention{Attention: a, rows: rows}
	heads := layers.Whole[0].Channels / a.Depth
	if !p.hasHeadsSideBySide(layers, heads) || a.Heads > heads && max(a.Queries, a.Keys) < minProjectedRows {
		return p
	}
	for size := 1; size <= heads; size++ {
		if heads%size == 0 && p.suitsGroupsOf(layers, size, threads) {
			p.groupHeads = size
			break
		}
	}
	return p
}

// headSizes returns the rows and the columns of the queries, the keys and the values of a head.
func (a *Attention) headSizes() (rows, columns [3]int) {
	return [...]int{a.Queries, a.Keys, a.Keys}, [...]int{a.Depth, a.Depth, a.Width}
}

// hasHeadsSideBySide reports whether each layer gives the examples in order, with a row holding so many heads.
func (p *ProjectedAttention) hasHeadsSideBySide(layers *Projections, heads int) bool {
	rows, columns := p.headSizes()
	for i, m := range [...]*Matrices{&p.Query, &p.Key, &p.Value} {
		channels := layers.Whole[i].Channels
		if channels != heads*columns[i] || p.rows[i]*heads != p.Heads*rows[i] || m.Column != 1 ||
			m.Row != channels && rows[i] > 1 {
			return false
		}
		for index := range p.Heads {
			if m.start(index, 0) != index/heads*rows[i]*channels+index%heads*columns[i] {
				return false
			}
		}
	}
	return true
}

func (p *ProjectedAttention) suitsGroupsOf(layers *Projections, heads, threads int) bool {
	rows, columns := p.headSizes()
	products := 0
	for i, l := range layers.Whole {
		if width := heads * columns[i]; !l.weights.Splits(width) || width < min(minGroupColumns, l.Channels) {
			return false
		}
		products += rows[i] * l.Depth * heads * columns[i]
	}
	tasks := p.Heads / heads
	return products >= prim.TaskProducts && float64(tasks) >= minBusyShare*float64(prim.DivideUp(tasks, threads)*threads)
}

// Run fills data.Out. The Query, Key and Value of data are the inputs of the projections. Run throws if memory runs
// out or the team is cancelled.
func (p *ProjectedAttention) Run(team parallel.Team, layers *Projections, data AttentionData) {
	if p.groupHeads == 0 {
		p.runInTurn(team, layers, data)
		return
	}
	data.sights = p.findSights(team, &data)
	groups := layers.inGroups(layers.Whole[0].Channels / (p.groupHeads * p.Depth))
	team.Tasks(p.Heads/p.groupHeads, func(_, task int) {
		p.runGroup(team.Serial(), groups[task%len(groups)], &data, task/len(groups), task*p.groupHeads)
	})
}

func (p *ProjectedAttention) runInTurn(team parallel.Team, layers *Projections, data AttentionData) {
	var results [3]buffer.Scratch[float32]
	defer freeAll(&results)
	for i, operand := range [...]*[]float32{&data.Query, &data.Key, &data.Value} {
		results[i] = buffer.NewScratch[float32](p.rows[i] * layers.Whole[i].Channels)
		layers.Whole[i].Run(team, results[i].Data, *operand, nil)
		*operand = results[i].Data
	}
	p.Attention.Run(team, data)
}

func freeAll(memory *[3]buffer.Scratch[float32]) {
	for i := range memory {
		memory[i].Free()
	}
}

// runGroup computes some neighbouring heads of one example.
func (p *ProjectedAttention) runGroup(
	team parallel.Team, layers [3]*Projection, data *AttentionData, example, firstHead int,
) {
	rows, columns := p.headSizes()
	var memory [3]buffer.Scratch[float32]
	defer freeAll(&memory)
	var inputs, results [3]prim.Matrix[float32]
	for i, input := range [...][]float32{data.Query, data.Key, data.Value} {
		memory[i] = buffer.NewScratch[float32](rows[i] * layers[i].Channels)
		inputs[i] = prim.MatrixOf(input[example*rows[i]*layers[i].Depth:], rows[i], layers[i].Depth)
		results[i] = prim.MatrixOf(memory[i].Data, rows[i], layers[i].Channels)
	}
	project := func(i, first, count int) {
		out := results[i].Data[first*layers[i].Channels:][:count*layers[i].Channels]
		layers[i].Run(team, out, inputs[i].Data[first*layers[i].Depth:], nil)
	}
	project(0, 0, p.Queries)
	first, end := p.neededKeys(layers, data, firstHead, results[0], inputs[1], inputs[2])
	project(1, first, end-first)
	project(2, first, end-first)

	for j := range p.groupHeads {
		part := func(i int) prim.Matrix[float32] { return results[i].Block(0, j*columns[i], rows[i], columns[i]) }
		h := head{firstHead + j, part(0), part(1), part(2)}
		if end-first < p.Keys {
			p.runOnRanges(team, data, h, data.sights[h.index].blocks, 0, p.blocks)
		} else {
			p.runBlocks(team, data, h, 0, p.blocks)
		}
	}
}

// neededKeys returns the range that a group of heads can see. It is the whole unless the sights are sure to hold for
// any keys and values that such inputs can give.
func (p *ProjectedAttention) neededKeys(
	layers [3]*Projection, data *AttentionData, firstHead int, queries, forKeys, forValues prim.Matrix[float32],
) (first, end int) {
	if data.sights == nil || slices.Contains(data.sights[firstHead:][:p.groupHeads], nil) {
		return 0, p.Keys
	}
	sights := data.sights[firstHead:][:p.groupHeads]
	first = p.Keys
	for _, s := range sights {
		for _, keys := range s.blocks {
			first, end = min(first, keys.first), max(end, keys.first+keys.count)
		}
	}
	if end-first == p.Keys {
		return first, end
	}
	keyLength := longestRow(forKeys)
	valueLength := keyLength
	if &forValues.Data[0] != &forKeys.Data[0] || forValues.Cols != forKeys.Cols {
		valueLength = longestRow(forValues)
	}
	ofQueries, ofKeys, ofValues := magnitude(queries), layers[1].reach(keyLength), layers[2].reach(valueLength)
	if slices.ContainsFunc(sights, func(s *sight) bool { return !s.holdsFor(p.Depth, ofQueries, ofKeys, ofValues) }) {
		return 0, p.Keys
	}
	return first, end
}
