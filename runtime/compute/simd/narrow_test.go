package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/internal/slicex"
)

// fillWords gives words numbers so small that no sum of bfloat16 is rounded, or else as large as the tiles allow.
func fillWords(random *rand.Rand, words []float32, operand Operand, limit int) []float32 {
	for i := range len(words) * operand.PerWord() {
		number := random.IntN(2*limit+1) - limit
		switch operand {
		case Uint8, Int8:
			slicex.As[int8](words)[i] = int8(number)
		case Int16:
			slicex.As[int16](words)[i] = int16(number * 20)
		default:
			slicex.As[uint16](words)[i] = uint16(math.Float32bits(float32(number%16)) >> 16)
		}
	}
	return words
}

// narrowCase is two tiles of two segments, with every step.
type narrowCase struct {
	Tiles
	c []float32
}

func newNarrowCase(take func(int) []float32, n *Narrow, rows, columns, depth int, exact bool) narrowCase {
	const count, segments = 2, 2
	random, padded := rand.New(rand.NewPCG(uint64(rows), uint64(columns))), (columns+n.Lanes-1)/n.Lanes*n.Lanes
	small := func(count int) []float32 {
		values := take(count)
		for i := range values {
			values[i] = float32(random.IntN(9) - 4)
		}
		return values
	}
	table, rightLimit := slicex.As[uintptr](take(2*segments*count*rows)), math.MaxInt8
	for i := range table {
		table[i] = Address(fillWords(random, take(depth), n.Left, math.MaxInt8))
	}
	if n.PairsSaturate {
		rightLimit = 64
	}
	c, row := small(count*rows*columns), uintptr(wordBytes*columns)
	t := Tiles{
		Count: count, Rows: rows, Columns: columns, Segments: segments, Depth: depth,
		Table: Address(table), TableStride: uintptr(8 * count * rows), C: Address(c), CStride: row, Resumes: true,
		B: Address(fillWords(random, take(segments*depth*padded), n.Right, rightLimit)), BStride: uintptr(wordBytes * padded),
		Exact: exact,
	}
	if !exact {
		t.Addend, t.AddendStride = Address(small(count*rows*columns)), row
		t.Shifts, t.Scales, t.Bias = Address(small(columns)), Address(small(columns)), Address(small(columns))
		t.Clamped, t.Min, t.Max = true, -1e5, 1e9
	}
	if !exact && n.Right != BFloat16 {
		t.RowFactors, t.ColumnSums = Address(small(2*count*rows)), Address(small(padded))
	}
	return narrowCase{t, c}
}

// runTwin computes a case with the Go twin, which is one vector wide.
func (c narrowCase) runTwin(n *Narrow) {
	for column := 0; column < c.Columns; column += portableLanes {
		t := c.Tiles
		t.Columns = min(portableLanes, c.Columns-column)
		advance(uintptr(wordBytes*column), &t.B, &t.C, &t.Addend, &t.Shifts, &t.Scales, &t.Bias, &t.ColumnSums)
		twin := portableTiles(n.Left, n.Right)
		twin.Coarse = n.Coarse
		twin.Multiply(&t)
	}
}

// held keeps the operands of tests on the heap, where their addresses stay the same.
var held [][]float32

func takeHeld(count int) []float32 {
	held = append(held, make([]float32, count+count%2)[:count])
	return held[len(held)-1]
}

func TestNarrowTilesAgreeWithTheirTwins(t *testing.T) {
	for _, n := range NarrowTiles() {
		t.Run(fmt.Sprint(n.Right, "By", n.Name), func(t *testing.T) {
			for rows := 1; rows <= TileRows; rows++ {
				for columns := 1; columns <= n.Lanes*n.Vectors; columns += n.Lanes/2 - 1 + columns%2 {
					for _, exact := range slices.Compact([]bool{false, n.Right != BFloat16}) {
						depth := 1 + (rows+columns)%9*(1+rows%2*4)
						got := newNarrowCase(takeHeld, n, rows, columns, depth, exact)
						want := newNarrowCase(takeHeld, n, rows, columns, depth, exact)
						n.Multiply(&got.Tiles)
						want.runTwin(n)
						if !slices.Equal(got.c, want.c) && !slices.Equal(slicex.As[int32](got.c), slicex.As[int32](want.c)) {
							t.Fatalf("%dx%d, exact %v: got %v, want %v", rows, columns, exact, got.c, want.c)
						}
						held = nil
					}
				}
			}
		})
	}
}

func newSquares(take func(int) []float32, n *Narrow, down, deep, across int) Squares {
	random, rows, depth := rand.New(rand.NewPCG(1, 2)), down*SquareSide, deep*SquareSide
	return Squares{
		Down: down, Deep: deep, Across: across, Sums: Address(take(rows * SumsStride / wordBytes)),
		A: Address(fillWords(random, take(rows*depth), n.Left, math.MaxInt8)), AStride: uintptr(wordBytes * depth),
		B:       Address(fillWords(random, take(depth*across*n.Lanes), n.Right, math.MaxInt8)),
		BStride: uintptr(wordBytes * across * n.Lanes),
	}
}

func TestTilesGoOnFromTheSumsOfSquares(t *testing.T) {
	ForEachLevel(func(Level) {
		for _, n := range NarrowTiles() {
			for size := 0; n.MultiplySquares != nil && size < 5*n.Vectors; size++ {
				const rest = SquareSide
				s := newSquares(takeHeld, n, 1+size%5, 2+size%3, 1+size%n.Vectors)
				rows, columns := s.Down*SquareSide, s.Across*n.Lanes
				finish := func(depth int, sums uintptr) []uint32 {
					c, table := takeHeld(rows*columns), slicex.As[uintptr](takeHeld(2*rows))
					skipped := s.AStride/wordBytes - uintptr(depth)
					for row := range table {
						table[row] = s.A + uintptr(row)*s.AStride + skipped*wordBytes
					}
					n.Multiply(&Tiles{
						Count: rows / 4, Rows: 4, Columns: columns, Segments: 1, Depth: depth, Table: Address(table), Sums: sums,
						B: s.B + skipped*s.BStride, BStride: s.BStride, C: Address(c), CStride: uintptr(wordBytes * columns),
					})
					return slicex.As[uint32](c)
				}
				want := finish(s.Deep*SquareSide, 0)
				s.Deep--
				n.MultiplySquares(&s)
				if got := finish(rest, s.Sums); !slices.Equal(got, want) {
					t.Fatalf("%v by %s, %+v: got %v, want %v", n.Right, n.Name, s, got, want)
				}
				held = nil
			}
		}
	})
}

func TestRowsAreMeasuredAndQuantized(t *testing.T) {
	const rows, gap = 3, 2
	factors := []RowFactor{{Scale: 0.5, Offset: 60}, {Scale: -0.25, Offset: 30}, {Scale: 0.375, Offset: 50}}
	ForEachLevel(func(level Level) {
		for width := 1; width <= 140; width += 1 + width/40 {
			x, ranges := make([]float32, rows*(width+gap)), make([]Range, rows)
			for i := range x {
				x[i] = float32(i*37%201 - 100)
			}
			MeasureRows(ranges, x, width+gap, width)
			if got, want := Measure(x, width+gap, rows, width), ranges[0].Join(ranges[1]).Join(ranges[2]); got != want {
				t.Fatalf("%v: rows of %d have the range %v, want %v", level, width, got, want)
			}
			for row, got := range ranges {
				var want Range
				for _, value := range x[row*(width+gap):][:width] {
					want = want.Join(Range{value, value, max(value, -value)})
				}
				if got != want {
					t.Fatalf("%v: a row of %d has the range %v, want %v", level, width, got, want)
				}
			}
			for operand := range numOperands {
				stride := operand.Words(width) + gap
				words := takeHeld(rows * stride)
				operand.Quantize(words, x, stride, width+gap, width, factors)
				for i := range rows * stride * operand.PerWord() {
					row, column := i/operand.PerWord()/stride, i%(stride*operand.PerWord())
					var want float32
					if column < width {
						want = x[row*(width+gap)+column]
					}
					if operand != BFloat16 && column < operand.Words(width)*operand.PerWord() {
						want = float32(math.RoundToEven(float64(want*factors[row].Scale + factors[row].Offset)))
					}
					if got := operand.element(Address(words[i/operand.PerWord():]), i%operand.PerWord()); got != want {
						t.Fatalf("%v: %v %d of row %d of width %d is %v, want %v", level, operand, column, row, width, got, want)
					}
				}
			}
			for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
				x[width-1] = float32(bad)
				MeasureRows(ranges, x, width+gap, width)
				if ranges[0].Total <= math.MaxFloat32 {
					t.Fatalf("%v: a row of %d with %v has the total %v", level, width, bad, ranges[0].Total)
				}
			}
		}
	})
}

// narrow calls the narrow routines between guard pages.
func (f *fenced) narrow(size int) {
	const rows = 2
	take := func(count int) []float32 { return operand[float32](f, count) }
	f.try(measurers[active], size, func() { MeasureRows(operand[Range](f, rows), take(rows*size), size, size) })
	for o, routine := range quantizers[active] {
		words := Operand(o).Words(size)
		if routine != nil {
			f.try(routine, size, func() {
				Operand(o).Quantize(take(rows*words), take(rows*size), words, size, size, operand[RowFactor](f, rows))
			})
		}
	}
	for _, n := range NarrowTiles() {
		if n.MultiplySquares != nil && size <= 3*n.Vectors {
			f.try(n.MultiplySquares, size, func() {
				squares := newSquares(take, n, 1+size%3, 1+size%2, 1+size%n.Vectors)
				n.MultiplySquares(&squares)
			})
			f.called["squaresBy"+n.Name+"OfAVX512"] = true // It lies behind a wrapper.
		}
		for rows := 1; rows <= TileRows && size <= n.Lanes*n.Vectors; rows++ {
			f.try(n.tiles[rows-1][(size-1)/n.Lanes], size, func() {
				c := newNarrowCase(take, n, rows, size, 1+size%7, size%3 == 0 && n.Right != BFloat16)
				n.Multiply(&c.Tiles)
			})
		}
	}
}
