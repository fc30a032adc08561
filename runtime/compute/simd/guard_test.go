package simd

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"libtfgo/internal/guard"
	"libtfgo/runtime/base/status"
)

// fenced calls routines on operands of just the stated size, which all end at a guard page or all start at one.
type fenced struct {
	t      *testing.T
	atEnd  bool
	pool   *guard.Pool
	held   []unsafe.Pointer
	called map[string]bool
}

func (f *fenced) zeros(size int) unsafe.Pointer {
	data := f.pool.Take(size, f.atEnd)
	clear(unsafe.Slice((*byte)(data), size))
	f.held = append(f.held, data)
	return data
}

func operand[T any](f *fenced, count int) []T {
	return unsafe.Slice((*T)(f.zeros(count*int(unsafe.Sizeof(*new(T))))), count)
}

func copied[T any](f *fenced, values ...T) []T {
	return append(operand[T](f, len(values))[:0], values...)
}

// try makes a call that reaches the routine, and frees the operands.
func (f *fenced) try(routine any, size int, call func()) {
	name := runtime.FuncForPC(reflect.ValueOf(routine).Pointer()).Name()
	f.called[strings.TrimPrefix(filepath.Ext(name), ".")] = true
	if err := status.Try(call); err != nil {
		f.t.Fatalf("%s, for a size of %d with the guard at the end (%v): %v", name, size, f.atEnd, err)
	}
	for _, data := range f.held {
		f.pool.Free(data)
	}
	f.held = f.held[:0]
}

func (f *fenced) sliceRoutines(routines reflect.Value, size int) {
	for _, routine := range routines.Fields() {
		if routine.Kind() == reflect.Struct {
			f.sliceRoutines(routine, size)
			continue
		}
		args := make([]reflect.Value, routine.Type().NumIn())
		for single := range 1 << max(len(args)-1, 0) { // Of two sources or more, each may be one element that is repeated.
			for i := range args {
				element, count := routine.Type().In(i).Elem(), size
				if len(args) > 2 && single<<1>>i&1 == 1 {
					count = 1
				}
				args[i] = reflect.SliceAt(element, f.zeros(count*int(element.Size())), count)
				for k := 0; k < count && slices.Contains([]reflect.Kind{reflect.Uint32, reflect.Int64}, element.Kind()); k++ {
					args[i].Index(k).Set(reflect.ValueOf(1).Convert(element)) // It may be a divisor.
				}
			}
			f.try(routine.Interface(), size, func() { routine.Call(args) })
		}
	}
}

func products[T Factor](f *fenced, size int) {
	d, element := DenseFor[T](), unsafe.Sizeof(T(0))
	first := func(count int) *T { return &operand[T](f, count)[0] }
	padded := (size + d.Lanes - 1) / d.Lanes * d.Lanes
	for _, rows := range []int{1, 2, 3, 4, 5, 8, 9} {
		f.try(d.Dots, size, func() { d.Dots(first(rows), first(size), first(rows*size), size, rows, size) })
		f.try(d.AddRows, size, func() { d.AddRows(first(size), first(rows), first(rows*size), size, rows, size) })
		if size <= d.Lanes*d.Vectors {
			f.try(d.Pack, size, func() { d.Pack(first(rows*padded), first(rows*size), size, rows, size) })
		}
	}
	for rows := 1; rows <= TileRows && size <= d.Lanes*d.Vectors; rows++ {
		for _, depth := range []int{1, 4, 7} {
			const count, segments = 2, 2
			table := operand[uintptr](f, segments*count*rows)
			for i := range table {
				table[i] = Address(operand[T](f, depth))
			}
			f.try(d.tiles[rows-1][(size-1)/d.Lanes], size, func() {
				transposed := func() uintptr { return Address(operand[T](f, depth*count*rows)) }
				offsets := operand[uintptr](f, count*rows)
				for i := range offsets {
					offsets[i] = uintptr(i) * element
				}
				d.Multiply(&Tiles{
					Count: count, Rows: rows, Columns: size, Segments: segments, Depth: depth, Table: Address(offsets),
					Starts: Address(copied(f, transposed(), transposed())), Step: uintptr(count*rows) * element,
					B: Address(operand[T](f, segments*depth*padded)), BStride: uintptr(padded) * element,
					C: Address(operand[T](f, count*rows*size)), CStride: uintptr(size) * element,
				})
				d.Multiply(&Tiles{
					Count: count, Rows: rows, Columns: size, Segments: segments, Depth: depth,
					Table: Address(table), TableStride: uintptr(count*rows) * unsafe.Sizeof(table[0]),
					B: Address(operand[T](f, segments*depth*padded)), BStride: uintptr(padded) * element,
					C: Address(operand[T](f, count*rows*size)), CStride: uintptr(size) * element,
					Addend: Address(operand[T](f, count*rows*size)), AddendStride: uintptr(size) * element,
					Shifts: Address(operand[T](f, size)), Scales: Address(operand[T](f, size)), Bias: Address(operand[T](f, size)),
					Resumes: true, Scaled: true, Clamped: true,
				})
			})
		}
	}
}

// windowsOver returns one group of windows that are two pixels high. The columns outside lie in or beyond the guards.
func (f *fenced) windowsOver(channels, members, pixels, taps, stride int, outside [2]int) *Windows {
	const high = 2
	pixel, width := uintptr(4*channels), (pixels-1)*stride+taps-outside[0]-outside[1]
	return &Windows{
		Count: 1, Pixels: pixels, Channels: channels, Taps: [3]int{1, high, taps}, Outside: outside,
		Members: members, Divisor: 1, Clamped: true,
		In: Address(operand[float32](f, high*width*channels)) - uintptr(outside[0])*pixel, InStride: uintptr(stride) * pixel,
		TapStrides: [3]uintptr{0, uintptr(width) * pixel, pixel},
		Out:        Address(operand[float32](f, pixels*channels)), OutStride: pixel,
		Weights:       Address(operand[float32](f, high*taps*members*channels)),
		WeightStrides: [3]uintptr{0, uintptr(taps*members) * pixel, uintptr(members) * pixel},
		Shifts:        Address(operand[float32](f, channels)), Scales: Address(operand[float32](f, channels)),
		Bias: Address(operand[float32](f, channels)),
	}
}

func (f *fenced) windows(channels int) {
	for pixels := 1; pixels <= WindowPixels; pixels++ {
		for fold := range numFolds {
			members := 1
			if fold == GroupSum {
				members = min(channels&-channels, 4)
			}
			if routine := windowsF32[active][fold][pixels-1]; routine != nil {
				f.try(routine, channels, func() { routine(f.windowsOver(channels, members, pixels, 3, 1, [2]int{})) })
			}
			if routine := windowsF64[active][fold][pixels-1]; routine != nil {
				f.try(routine, channels, func() {
					w := f.windowsOver(2*channels, members, pixels, 3, 1, [2]int{})
					w.Channels = channels
					routine(w)
				})
			}
			for taps, byStride := range overlaps[active][fold] {
				for stride, byPixels := range byStride {
					for _, outside := range [][2]int{{}, {1, 1}, {taps / 2, taps / 2}} {
						if routine := byPixels[pixels]; routine != nil {
							f.try(routine, channels, func() { routine(f.windowsOver(channels, members, pixels, taps, stride, outside)) })
						}
					}
				}
			}
		}
	}
}

func (f *fenced) transforms(length int) {
	const runs = 2
	for stage := range numStages {
		for _, tile := range []int{2, 4, TwoTapTile} {
			matrix, row := MixMatrix(stage, tile), uintptr(4*length)
			m := Mix{
				Count: runs, Length: length, InStep: row, OutStride: row, OutStep: uintptr(len(matrix)) * row, Outputs: tile,
				Adds: true, Clamped: true,
			}
			for i := range matrix[0] {
				m.In[i] = Address(operand[float32](f, runs*length))
			}
			m.Out, m.Bias = Address(operand[float32](f, runs*len(matrix)*length)), Address(operand[float32](f, length))
			m.Shifts, m.Scales = Address(operand[float32](f, length)), Address(operand[float32](f, length))
			m.AddendOffset = Address(operand[float32](f, runs*len(matrix)*length)) - m.Out
			f.try(Mixer(stage, tile), length, func() { Mixer(stage, tile)(&m) })
		}
	}
}

func (f *fenced) moves(size int) {
	f.try(resamplers[active].lerp, size, func() {
		LerpRows(operand[float32](f, 2*size), operand[float32](f, 2*size), size,
			copied(f, Between{0, 1, 0.5}, Between{1, 0, 0.5}))
	})
	f.try(resamplers[active].add, size, func() {
		AddMovedRows(operand[float32](f, 2*size), operand[float32](f, 2*size), size, []Move{{0, 1}, {1, 0}})
	})
	f.try(resamplers[active].mix, size, func() {
		MixRows(operand[float32](f, 2*size), operand[float32](f, 2*size), size,
			copied(f, Tap{0, 1}, Tap{1, 1}, Tap{1, 1}), copied(f, 0, 2, 3))
	})
	f.philox(size)
	if reverse := reversers[active]; reverse != nil {
		f.try(reverse, size, func() { Reverse32(operand[uint32](f, size), operand[uint32](f, size)) })
	}
	for _, tiles := range tileTransposers[active] {
		rows, cols := tiles.side+size%3, tiles.side+size-1
		f.try(tiles.strip, size, func() {
			tiles.cover(operand[uint32](f, rows*cols), cols, operand[uint32](f, rows*cols), rows, rows, cols)
		})
	}
}

func (f *fenced) spreads(channels int) {
	for how, routine := range spreads[active] {
		if routine != nil {
			f.try(routine, channels, func() {
				floats := func(pixels int) []float32 { return operand[float32](f, pixels*channels) }
				AddSpread(Spread(how), floats(2), floats(2), floats(1), floats(1), copied(f, 0, channels))
			})
		}
	}
}

func TestEveryRoutineStaysBetweenGuardPages(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	f := &fenced{t: t, pool: new(guard.Pool), called: map[string]bool{}}
	ForEachLevel(func(level Level) {
		for _, f.atEnd = range []bool{true, false} {
			for size := 1; size <= 130 && level != Go; size++ {
				f.sliceRoutines(reflect.ValueOf(*Slices()), size)
				f.rowRoutines(*Rows[float32](), size)
				f.rowRoutines(*Rows[float64](), size)
				products[float32](f, size)
				products[float64](f, size)
				f.windows(size)
				f.transforms(size * MixUnit)
				f.moves(size)
				f.walks(size)
				f.narrow(size)
				f.spreads(size)
			}
		}
	})
	// Slice routines may lie behind wrappers, and the whole table of them has been called.
	for _, file := range status.Must(filepath.Glob("*_" + runtime.GOARCH + ".s")) {
		text := string(status.Must(os.ReadFile(file)))
		for _, found := range regexp.MustCompile(`(?m)^TEXT ·(\w+)`).FindAllStringSubmatch(text, -1) {
			runs := slices.ContainsFunc(Supported(), func(l Level) bool {
				return strings.HasSuffix(found[1], strings.ToUpper(l.String()))
			})
			_, instructions, isNarrowTile := strings.Cut(found[1], "By")
			if isNarrowTile {
				name, _, _ := strings.Cut(instructions, "Of")
				runs = slices.ContainsFunc(NarrowTiles(), func(n *Narrow) bool { return n.Name == name })
			}
			if runs && !f.called[found[1]] && !strings.HasPrefix(file, "slices_") {
				t.Errorf("%s has not run between guard pages", found[1])
			}
		}
	}
}
