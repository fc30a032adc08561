package loop

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

const (
	// BlockElements go through all the steps together. A few such blocks fit in the first cache.
	BlockElements = 2048
	// A line of longLine elements is worth its own calls of the routines, if that spares writing out an operand.
	longLine = 192
	// To spare writing a value out over a row, one of longRow elements is worth a call of its own, and one of shortRow
	// elements a round of a routine for many rows.
	longRow, shortRow = 32, 6
	// MaxRow is the longest row that is worth folding, and using again, while it is in the cache.
	MaxRow = 16384
)

// Layout is a program with the sizes and strides of its ports. The elements form lines, which are the rows if the
// program has any. A block is some whole lines, or a piece of one.
type Layout struct {
	*Program
	// strided has an entry for each port, or none if all are dense.
	strided []stridedPort

	lines, lineLength          int
	blockLines, piece, perLine int
	slotBytes, scratchSlots    int
	blocks, grain              int
	// byRows is set if a spread value is not written out, since the steps that read it go row by row.
	byRows bool
	// repeatsRows is set if a row that is the same for all is not written out either.
	repeatsRows bool
	// After SumGroups, a group has so many lines, blocks, and blocks of partial sums.
	groupLines, groupBlocks, groupSums int
}

// stridedPort is the merged view of a port, if that is not dense.
type stridedPort struct {
	View
	isStrided bool
	// isReused is set if the routines read one row where it lies, for all the lines of all blocks.
	isReused bool
	// scratch numbers the slot of scratch memory through which the elements pass where they do not lie together.
	scratch int
}

// Dense returns the layout for count elements without rows, in ports that are dense or uniform. It does not allocate.
func (p *Program) Dense(count int) Layout {
	l := Layout{Program: p, lines: 1, lineLength: count, scratchSlots: p.temporaries()}
	l.cut(false)
	return l
}

func (p *Program) temporaries() int { return p.slots - len(p.ports) - len(p.constants) }

// Over returns the layout for rows of a width, neither of which is zero. Without rows in the program the width is 1.
// Each port has a view with as many elements as its level says.
func (p *Program) Over(rows, width int, views []View) *Layout {
	l := &Layout{Program: p, lines: rows, lineLength: width, scratchSlots: p.temporaries()}
	l.strided = make([]stridedPort, len(views))
	shortestRun := rows
	for i, view := range views {
		if view.IsDense() {
			continue
		}
		port := stridedPort{View: view.Merged(), isStrided: true, scratch: l.scratchSlots}
		run, stride := port.Innermost()
		if len(port.Dims) > 1 || stride != 0 || p.ports[i].whole {
			shortestRun = min(shortestRun, run)
			l.scratchSlots++
		}
		l.strided[i] = port
	}
	linesAreRows := p.hasRows || width > 1
	if !linesAreRows {
		l.lines, l.lineLength = rows/shortestRun, shortestRun
	}
	l.cut(linesAreRows)
	for i := range l.strided {
		port := &l.strided[i]
		port.isReused = l.isOneRow(port) && l.perLine == 1 && l.canRepeat(&l.ports[i])
	}
	return l
}

// isOneRow reports whether a port has the same neighbouring elements in every line, as a bias has.
func (l *Layout) isOneRow(port *stridedPort) bool {
	return slices.Equal(port.Strides, []int{0, 1}) && port.Dims[1] == l.lineLength
}

// canRepeat reports whether the routines that read a port can take one row of it for a whole block.
func (l *Layout) canRepeat(port *programPort) bool {
	return l.repeatsRows && port.Level == PerElement && !port.wholeBlock && !port.written
}

// copiesEachLine reports whether blocks of many lines would have to gather the lines of some port.
func (l *Layout) copiesEachLine() bool {
	return slices.ContainsFunc(l.strided, func(port stridedPort) bool {
		return port.isStrided && len(port.Dims) > 1 && !l.isOneRow(&port)
	})
}

// Broadcasting returns the layout for views whose shapes broadcast to one that is not empty. The rows run along the
// folded axes, which are in rising order. A port for each row has the size 1 along those.
func (p *Program) Broadcasting(shape tensor.Shape, folded []int, ports []View) *Layout {
	var order []int
	for axis := range shape {
		if !slices.Contains(folded, axis) {
			order = append(order, axis)
		}
	}
	axesAt := [...]int{Uniform: 0, PerRow: len(order), PerElement: len(shape)}
	order = append(order, folded...)
	views := make([]View, len(ports))
	for i, own := range ports {
		strides := own.broadcastStrides(len(shape))
		for _, axis := range order[:axesAt[p.ports[i].Level]] {
			views[i].Dims = append(views[i].Dims, shape[axis])
			views[i].Strides = append(views[i].Strides, strides[axis])
		}
	}
	width := 1
	for _, axis := range folded {
		width *= shape[axis]
	}
	return p.Over(shape.Count()/width, width, views)
}

func alignUp(n int) int { return prim.DivideUp(n, buffer.Alignment) * buffer.Alignment }

// cut chooses the blocks. It never cuts a row.
func (l *Layout) cut(linesAreRows bool) {
	l.piece, l.blockLines = l.lineLength, 1
	if !linesAreRows && l.lineLength > BlockElements {
		l.piece = alignUp(prim.DivideUp(l.lineLength, prim.DivideUp(l.lineLength, BlockElements)))
	}
	if linesAreRows || l.lineLength < longLine || !l.copiesEachLine() {
		l.blockLines = min(max(BlockElements/l.lineLength, 1), l.lines)
	}
	l.byRows = l.blockLines == 1 || l.lineLength >= longRow || l.lineLength >= shortRow && !l.spreadsInFull
	l.perLine = prim.DivideUp(l.lineLength, l.piece)
	l.blocks = prim.DivideUp(l.lines, l.blockLines) * l.perLine
	// Written out once, it serves all the blocks of a task, and spares each row its slow last vectors.
	l.repeatsRows = l.lineLength >= shortRow && (l.blocks == 1 || l.lineLength%longRow == 0 || l.lineLength >= longLine)
	l.slotBytes = alignUp(l.blockLines * l.piece * l.widest)
	l.grain = parallel.Grain(l.blockLines * l.piece * l.cost)
}
