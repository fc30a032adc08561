package loop

import (
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
)

// A loop can also add up its rows, as the gradient of a bias or the variance of a channel does. The rows form groups.
// Some neighbouring blocks of a group are added to the same partial sums, which stay in the cache meanwhile.

// blocksPerSum share their partial sums. The shape alone sets them, so the result does not depend on the threads.
const blocksPerSum = 32

// AddTo adds the next port, and adds v to what is there.
func (b *Builder) AddTo(v Value) {
	sums := b.Input(b.DType(v), PerElement)
	b.Store(sums, b.Apply(prim.OpAdd, v, sums))
}

// SumGroups makes the last port take the partial sums of each group of so many rows, and returns how many rows of them
// a group has. The program must have no rows of its own. The layout is then for RunSums alone.
func (l *Layout) SumGroups(rows int) (partialRows int) {
	l.blockLines = min(l.blockLines, rows)
	l.groupLines, l.groupSums = rows, prim.DivideUp(rows, l.blockLines*blocksPerSum)
	l.groupBlocks = prim.DivideUp(rows, l.blockLines*l.groupSums) * l.groupSums
	return l.groupSums * l.blockLines
}

// RunSums is Run after SumGroups.
func (l *Layout) RunSums(team parallel.Team, addresses []unsafe.Pointer) {
	last, together := len(l.ports)-1, l.groupBlocks/l.groupSums
	size := l.blockLines * l.lineLength * l.ports[last].size
	team.For(l.lines/l.groupLines*l.groupSums, prim.DivideUp(l.grain, together), func(start, end int) {
		clear(unsafe.Slice((*byte)(unsafe.Add(addresses[last], start*size)), (end-start)*size))
		l.runBlocks(team, addresses, start*together, end*together)
	})
}

// summedBlock returns a block of a group, which may be empty, and the first element of its partial sums.
func (l *Layout) summedBlock(index int) (b block, firstSum int) {
	inGroup := index % l.groupBlocks * l.blockLines
	b.line, b.lines = index/l.groupBlocks*l.groupLines+inGroup, min(l.blockLines, l.groupLines-inGroup)
	b.first, b.count = b.line*l.lineLength, b.lines*l.lineLength
	return b, index / (l.groupBlocks / l.groupSums) * l.blockLines * l.lineLength
}
