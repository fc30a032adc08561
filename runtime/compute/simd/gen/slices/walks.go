package main

import (
	"fmt"
	"math"
	"strings"
)

// walk is a routine that takes a simd.Walk. Its formula loads and stores vectors itself, so it can have many of each.
type walk struct {
	// field is the place of the routine in simd.Walks.
	name, field string
	// parts is the number of vectors that lie together in a leg: two for complex numbers.
	parts int
	build func(e *formula)
	// The lanes are float64, but one side may hold float32.
	readsSingles, writesSingles bool
}

// radixes are the sizes of the butterflies, as in simd.Radixes.
var radixes = []int{2, 3, 4, 5, 7, 11, 13}

// walksFor returns the walks for a target with that many registers, of that many lanes.
func walksFor(registers, lanes int) []walk {
	const spareRegisters = 8
	inDoubles := func(name string, parts int, build func(*formula)) walk {
		return walk{name: name, field: strings.ToLower(name), parts: parts, build: build}
	}
	transpose := inDoubles("Transpose", 1, func(e *formula) { e.transpose(lanes) })
	unzip := inDoubles("Unzip", 2, func(e *formula) { e.unzip(lanes) })
	zip := inDoubles("Zip", 2, func(e *formula) { e.zip(lanes) })
	walks := []walk{
		inDoubles("Turn", 2, of.turn), inDoubles("Untangle", 2, of.untangle), inDoubles("Rotate", 1, of.rotate),
		inDoubles("Horner", 1, of.horner),
		transpose, transpose.fromSingles(), transpose.toSingles(), unzip, unzip.fromSingles(), zip, zip.toSingles(),
	}
	for _, radix := range radixes {
		roomy := 2*radix+spareRegisters <= registers
		w := inDoubles(fmt.Sprint("Butterflies", radix), 2, func(e *formula) { e.butterfly(radix, roomy) })
		w.field = fmt.Sprintf("butterflies[%d]", radix)
		walks = append(walks, w)
	}
	return walks
}

func (w walk) fromSingles() walk {
	w.name, w.field, w.readsSingles = w.name+"FromSingles", w.field+"FromSingles", true
	return w
}

func (w walk) toSingles() walk {
	w.name, w.field, w.writesSingles = w.name+"ToSingles", w.field+"ToSingles", true
	return w
}

// vectorBytes returns what a vector of that size takes in memory, on the side of opLoad or of opStore.
func (w walk) vectorBytes(side operation, size int) int {
	if side == opLoad && w.readsSingles || side == opStore && w.writesSingles {
		return size / 2
	}
	return size
}

func (w walk) record(t target) *formula {
	e := &formula{target: t}
	w.build(e)
	return e
}

// place returns the leg and the part that a load or a store names.
func (w walk) place(n node) (leg, part int) {
	return int(n.immediate) / w.parts, int(n.immediate) % w.parts
}

func (e *formula) load(vector int) value  { return e.node(opLoad, uint64(vector)) }
func (e *formula) factor(index int) value { return e.node(opFactor, uint64(index)) }

func (e *formula) store(vector int, x value) {
	e.results = append(e.results, e.node(opStore, uint64(vector), x))
}

func (e *formula) loadPair(leg int) pair { return pair{e.load(2 * leg), e.load(2*leg + 1)} }

func (e *formula) storePair(leg int, z pair) {
	e.store(2*leg, z.re)
	e.store(2*leg+1, z.im)
}

// turned is z times one of the complex factors.
func (e *formula) turned(z pair, index int) pair {
	cos, sin := e.factor(2*index), e.factor(2*index+1)
	return pair{e.sub(e.mul(z.re, cos), e.mul(z.im, sin)), e.fma(z.re, sin, e.mul(z.im, cos))}
}

func (e *formula) turn() { e.storePair(0, e.turned(e.loadPair(0), 0)) }

// storeOutput stores one output of a butterfly. All but the first are turned.
func (e *formula) storeOutput(k int, z pair) {
	if k > 0 {
		z = e.turned(z, k-1)
	}
	e.storePair(k, z)
}

// storeMirrored stores a - ib as output k, and a + ib as output radix - k.
func (e *formula) storeMirrored(radix, k int, a, b pair) {
	first, second := pair{e.add(a.re, b.im), e.sub(a.im, b.re)}, pair{e.sub(a.re, b.im), e.add(a.im, b.re)}
	e.storeOutput(k, first)
	e.storeOutput(radix-k, second)
}

// sumAndDifference loads two legs.
func (e *formula) sumAndDifference(first, second int) (sum, difference pair) {
	a, b := e.loadPair(first), e.loadPair(second)
	sum.re, difference.re = e.add(a.re, b.re), e.sub(a.re, b.re)
	sum.im, difference.im = e.add(a.im, b.im), e.sub(a.im, b.im)
	return sum, difference
}

// butterfly is a Fourier transform of the legs. Roomy says that there are registers to keep all the inputs.
func (e *formula) butterfly(radix int, roomy bool) {
	switch radix {
	case 2:
		sum, difference := e.sumAndDifference(0, 1)
		e.storeOutput(0, sum)
		e.storeOutput(1, difference)
	case 4:
		evenSum, evenDifference := e.sumAndDifference(0, 2)
		oddSum, oddDifference := e.sumAndDifference(1, 3)
		e.storeOutput(0, e.addPairs(evenSum, oddSum))
		e.storeOutput(2, e.subPairs(evenSum, oddSum))
		e.storeMirrored(radix, 1, evenDifference, oddDifference)
	default:
		e.oddButterfly(radix, roomy)
	}
}

// oddButterfly pairs each leg j with leg radix - j. Their sum meets only cosines, and their difference only sines.
func (e *formula) oddButterfly(radix int, roomy bool) {
	kept := map[int][2]pair{}
	legs := func(j int) (sum, difference pair) {
		if _, known := kept[j]; !known || !roomy {
			sum, difference = e.sumAndDifference(j, radix-j)
			kept[j] = [2]pair{sum, difference}
		}
		return kept[j][0], kept[j][1]
	}
	total := e.loadPair(0)
	for j := 1; j <= radix/2; j++ {
		sum, _ := legs(j)
		total = e.addPairs(total, sum)
	}
	e.storeOutput(0, total)
	for k := 1; k <= radix/2; k++ {
		even, odd := e.loadPair(0), pair{}
		for j := 1; j <= radix/2; j++ {
			sum, difference := legs(j)
			sin, cos := math.Sincos(2 * math.Pi * math.Remainder(float64(j*k), float64(radix)) / float64(radix))
			c, s := e.number(cos), e.number(sin)
			even = pair{e.fma(sum.re, c, even.re), e.fma(sum.im, c, even.im)}
			if j == 1 {
				odd = pair{e.mul(difference.re, s), e.mul(difference.im, s)}
			} else {
				odd = pair{e.fma(difference.re, s, odd.re), e.fma(difference.im, s, odd.im)}
			}
		}
		e.storeMirrored(radix, k, even, odd)
	}
}

// untangle is (a + conj(b))/2 + factor*(a - conj(b)).
func (e *formula) untangle() {
	sum, difference := e.sumAndDifference(0, 1)
	odd, half := e.turned(pair{difference.re, sum.im}, 0), e.number(0.5)
	e.storePair(0, pair{e.fma(sum.re, half, odd.re), e.fma(difference.im, half, odd.im)})
}

// rotate turns two real legs by the angle whose cosine and sine are the factors.
func (e *formula) rotate() {
	a, b, cos, sin := e.load(0), e.load(1), e.factor(0), e.factor(1)
	first, second := e.fma(a, cos, e.mul(b, sin)), e.sub(e.mul(b, cos), e.mul(a, sin))
	e.store(0, first)
	e.store(1, second)
}

// horner takes simd.HornerSteps steps of Horner's rule. The legs are the sums so far, and the arguments.
func (e *formula) horner() {
	const steps = 8
	sum, x := e.load(0), e.load(1)
	for k := range steps {
		sum = e.fma(sum, x, e.factor(k))
	}
	e.store(0, sum)
}

// shuffled returns the even and the odd parts of two vectors.
func (e *formula) shuffled(o operation, a, b value) (even, odd value) {
	return e.node(o, 0, a, b), e.node(o, 1, a, b)
}

// transpose stores a square of one vector from each leg with its rows and columns exchanged.
func (e *formula) transpose(lanes int) {
	rows := make([]value, lanes)
	for i := range rows {
		rows[i] = e.load(i)
	}
	for distance, o := 1, opPickLanes; distance < lanes; distance, o = 2*distance, opPickBlocks {
		for i := range rows {
			if i&distance == 0 {
				rows[i], rows[i+distance] = e.shuffled(o, rows[i], rows[i+distance])
			}
		}
	}
	for i, row := range rows {
		e.store(i, row)
	}
}

// unzip parts complex numbers into their real and their imaginary parts.
func (e *formula) unzip(lanes int) {
	a, b := e.load(0), e.load(1)
	if lanes > 2 {
		a, b = e.shuffled(opPickBlocks, a, b)
	}
	re, im := e.shuffled(opPickLanes, a, b)
	e.storePair(0, pair{re, im})
}

// zip undoes unzip. Blocks are back in their places once they have been picked as often as their number has bits.
func (e *formula) zip(lanes int) {
	a, b := e.shuffled(opPickLanes, e.load(0), e.load(1))
	for ; lanes > 2; lanes /= 2 {
		a, b = e.shuffled(opPickBlocks, a, b)
	}
	e.store(0, a)
	e.store(1, b)
}

// factorBytes returns how far the factors of one run reach.
func (e *formula) factorBytes() (bytes int) {
	for _, n := range e.nodes {
		if n.operation == opFactor {
			bytes = max(bytes, (int(n.immediate)+1)*e.size)
		}
	}
	return bytes
}
