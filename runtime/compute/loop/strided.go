package loop

import (
	"unsafe"

	"libtfgo/runtime/compute/prim"
)

// fetch returns count elements of a strided port from first on. They pass through scratch memory only if they are
// neither neighbours nor all the same, nor one row that the routines can repeat. Source notes what that memory holds,
// so that any other row that repeats is written out once.
func (l *Layout) fetch(i, first, count int, data, scratch unsafe.Pointer, source *prim.Span) prim.Span {
	port, view := &l.ports[i], &l.strided[i]
	run, stride := view.Innermost()
	start, column := unsafe.Add(data, view.DistanceTo(first)*port.size), first%run
	if column+count <= run && (stride == 1 || stride == 0 && !port.whole) {
		return prim.Span{Data: start, Count: 1 + (count-1)*stride}
	}
	packed := prim.Span{Data: unsafe.Add(scratch, view.scratch*l.slotBytes), Count: count}
	rows, rowStride := view.rowsFrom(first, run)
	repeats := column == 0 && rowStride == 0 && count <= rows*run
	if repeats && stride == 1 && run == l.lineLength && l.canRepeat(port) {
		return prim.Span{Data: start, Count: run}
	}
	if port.written || repeats && source.Data == start && source.Count >= count {
		return packed
	}
	view.move(port.size, data, first, packed, false)
	*source = prim.Span{}
	if repeats {
		*source = prim.Span{Data: start, Count: count}
	}
	return packed
}

// flush stores what the steps have written to scratch memory in place of a strided port.
func (l *Layout) flush(spans []prim.Span, addresses []unsafe.Pointer, b *block) {
	for i := range l.ports {
		port, view := &l.ports[i], &l.strided[i]
		first, _ := b.extent(port.Level)
		if port.written && view.isStrided && spans[i].Data != unsafe.Add(addresses[i], view.DistanceTo(first)*port.size) {
			view.move(port.size, addresses[i], first, spans[i], true)
		}
	}
}

// rowsFrom returns how many runs of the innermost dimension lie evenly apart from an element on, and their stride.
func (v *View) rowsFrom(element, run int) (rows, stride int) {
	outer := len(v.Dims) - 2
	if outer < 0 {
		return 1, 0
	}
	return v.Dims[outer] - element/run%v.Dims[outer], v.Strides[outer]
}

// move copies the elements of the view from first on to packed or, if it stores, the other way.
func (v *View) move(size int, data unsafe.Pointer, first int, packed prim.Span, stores bool) {
	run, stride := v.Innermost()
	for done := 0; done < packed.Count; {
		at, left := first+done, packed.Count-done
		rows, rowStride := v.rowsFrom(at, run)
		columns := min(run-at%run, left)
		if columns == run {
			rows = min(rows, left/run)
		} else {
			rows = 1
		}
		to := prim.DensePlane(unsafe.Add(packed.Data, done*size), columns)
		from := prim.Plane{Data: unsafe.Add(data, v.DistanceTo(at)*size), RowStride: rowStride, ColStride: stride}
		if stores {
			to, from = from, to
		}
		prim.MovePlane(size, rows, columns, to, from)
		done += rows * columns
	}
}
