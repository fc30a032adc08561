package simd

import (
	"math"
	"slices"
)

//go:generate go run -C gen ./dense narrow

const wordBytes = 4

// Operand is the type in which a narrow tile reads a factor.
type Operand int

// The operands.
const (
	Uint8 Operand = iota
	Int8
	Int16
	BFloat16
	numOperands
)

func (o Operand) String() string { return [...]string{"Uint8", "Int8", "Int16", "BFloat16"}[o] }

// PerWord returns how many elements fill four bytes.
func (o Operand) PerWord() int {
	if o <= Int8 {
		return 4
	}
	return 2
}

// Narrow describes tiles whose factors are narrower than float32. They read A and B as float32 tiles do, except that
// each four bytes are a word, which holds neighbours along the depth. So Tiles.Depth counts words. Integers are summed
// in int32, and bfloat16 in float32.
type Narrow struct {
	// Name says which instructions multiply.
	Name        string
	Left, Right Operand
	// PairsSaturate says that two products of bytes are first summed in 16 bits. The result is right only if no two
	// weights in one half of a word add up to more than 128, or to less than -128.
	PairsSaturate bool
	// Coarse says that each such pair is then rounded down to a multiple of 16, which adds little to the error of
	// quantizing. The second pair of a word is subtracted, so its weights must be negated: the roundings then cancel.
	Coarse bool
	Dense[float32]
	// MultiplySquares is nil unless there is a matrix unit.
	MultiplySquares func(*Squares)

	level Level
	// speed is about how many times faster the tiles are than those of float32 at their level.
	speed float64
	// hasFeatures reports whether the CPU has what the tiles need beyond their level.
	hasFeatures bool
	// takesSums reports whether the tiles heed Tiles.Sums.
	takesSums bool
}

// narrowTiles has the assembly.
var narrowTiles []*Narrow

var portableNarrow = []*Narrow{
	portableTiles(Uint8, Int8), portableTiles(Int8, Int8), portableTiles(Int16, Int16), portableTiles(BFloat16, BFloat16),
}

// NarrowTiles returns those that can run at the active level. The Go twins serve only the level Go, since
// float32 in assembly is faster than they are.
func NarrowTiles() []*Narrow {
	if active == AVX512 {
		return append(vectorTiles(), withMatrixUnit()...)
	}
	return vectorTiles()
}

func vectorTiles() (usable []*Narrow) {
	if active == Go {
		return portableNarrow
	}
	for _, tiles := range narrowTiles {
		if tiles.level <= active && tiles.hasFeatures {
			usable = append(usable, tiles)
		}
	}
	return usable
}

// NarrowFor returns the fastest tiles whose right factor has one of the given types, or nil.
func NarrowFor(right ...Operand) (best *Narrow) {
	candidates := vectorTiles()
	if !slices.Equal(right, []Operand{Int16}) { // No matrix unit has those, and asking for one has a price.
		candidates = NarrowTiles()
	}
	for _, tiles := range candidates {
		if slices.Contains(right, tiles.Right) && (best == nil || tiles.Gain() > best.Gain()) {
			best = tiles
		}
	}
	return best
}

// BFloatVectors returns tiles that multiply bfloat16 faster than float32 without a matrix unit, or nil.
func BFloatVectors() *Narrow {
	for _, tiles := range narrowTiles {
		if tiles.Right == BFloat16 && tiles.level <= active && tiles.hasFeatures && tiles.Gain() > 1 {
			return tiles
		}
	}
	return nil
}

// Gain returns about how many times faster the tiles are than those of float32 at the active level.
func (n *Narrow) Gain() float64 {
	return n.speed * float64(n.Lanes) / float64(DenseFor[float32]().Lanes)
}

func portableTiles(left, right Operand) *Narrow {
	n := &Narrow{Name: "Go", Left: left, Right: right, speed: 1, Dense: *portableF32}
	routine := []func(*Tiles){func(t *Tiles) { eachRow(t, wordBytes, n.multiplyRow) }}
	for rows := range n.tiles {
		n.tiles[rows] = routine
	}
	n.MultiplySquares = n.multiplySquares
	return n
}

// element returns one of the numbers in the word at an address.
func (o Operand) element(address uintptr, i int) float32 {
	switch o {
	case Uint8:
		return float32(elementsAt[uint8](address, 4)[i])
	case Int8:
		return float32(elementsAt[int8](address, 4)[i])
	case Int16:
		return float32(elementsAt[int16](address, 2)[i])
	}
	return math.Float32frombits(uint32(elementsAt[uint16](address, 2)[i]) << 16)
}

// multiplyRow is the Go twin of one row of a tile.
func (n *Narrow) multiplyRow(t *Tiles) {
	var floats [portableLanes]float32
	var integers [portableLanes]int32
	if t.Sums != 0 {
		copy(floats[:], elementsAt[float32](t.Sums, t.Columns))
		copy(integers[:], elementsAt[int32](t.Sums, t.Columns))
	}
	for segment := range uintptr(t.Segments) {
		a, _ := t.run(segment, wordBytes)
		n.addRun(&floats, &integers, a, t.B+segment*uintptr(t.Depth)*t.BStride, t.BStride, t.Depth)
	}
	if n.Right == BFloat16 {
		finishRow(t, floats)
	} else {
		finishIntegers(t, integers)
	}
}

// addRun adds the products of some words of A and as many rows of B to both kinds of sums.
func (n *Narrow) addRun(
	floats *[portableLanes]float32, integers *[portableLanes]int32, a, b, stride uintptr, words int,
) {
	for range words {
		for j := 0; n.Coarse && j < portableLanes; j++ {
			weights := b + uintptr(wordBytes*j)
			integers[j] += coarsePair(a, weights, 0) - coarsePair(a, weights, 2)
		}
		for i := 0; !n.Coarse && i < n.Left.PerWord(); i++ {
			x := n.Left.element(a, i)
			for j := range portableLanes {
				y := n.Right.element(b+uintptr(wordBytes*j), i)
				floats[j], integers[j] = floats[j]+x*y, integers[j]+int32(x)*int32(y)
			}
		}
		a, b = a+wordBytes, b+stride
	}
}

// coarsePair multiplies the bytes i and i+1 of two words.
func coarsePair(a, b uintptr, i int) int32 {
	const droppedBits = 0xf
	return int32(Uint8.element(a, i)*Int8.element(b, i)+Uint8.element(a, i+1)*Int8.element(b, i+1)) &^ droppedBits
}

// WordsAt undoes Address for words.
func WordsAt(address uintptr, count int) []float32 { return elementsAt[float32](address, count) }

func finishIntegers(t *Tiles, integers [portableLanes]int32) {
	if t.Exact {
		finishRow(&Tiles{C: t.C, Columns: t.Columns, Resumes: t.Resumes}, integers)
		return
	}
	var sums [portableLanes]float32
	for j := range t.Columns {
		sums[j] = float32(integers[j])
		if t.Resumes {
			sums[j] += elementsAt[float32](t.C, t.Columns)[j]
		}
		if t.RowFactors == 0 {
			continue
		}
		factor := elementsAt[RowFactor](t.RowFactors, 1)[0]
		if t.ColumnSums != 0 {
			sums[j] = fusedProduct(factor.Offset, elementsAt[float32](t.ColumnSums, t.Columns)[j], sums[j])
		}
		sums[j] *= factor.Scale
	}
	rest := *t
	rest.Resumes = false
	finishRow(&rest, sums)
}

// fusedProduct is x*y + z, with an exact product.
func fusedProduct(x, y, z float32) float32 { return float32(float64(x)*float64(y) + float64(z)) }
