// Package winograd holds the transforms of Winograd's convolution as straight-line programs, for each generator.
// Package simd derives the same matrices from the points, and its tests compare the two.
package winograd

import (
	"fmt"
	"math"
)

// None is the Base of a step that adds to nothing.
const None = -1

// Step makes a new value: Base + Factor*Term. Values are numbered from zero, the inputs first.
type Step struct {
	Base, Term int
	Factor     float64
}

// Program is one transform.
type Program struct {
	// Stage is the constant in package simd, and Tile the outputs along one side.
	Stage   string
	Tile    int
	Inputs  int
	Steps   []Step
	Outputs []int
}

// Name starts the name of the routine.
func (p *Program) Name() string { return fmt.Sprintf("mix%s%d", p.Stage, p.Tile) }

// Finishes reports whether the routine has an epilogue.
func (p *Program) Finishes() bool { return p.Stage == "FromProducts" }

func (p *Program) add(base int, factor float64, term int) int {
	p.Steps = append(p.Steps, Step{base, term, factor})
	return p.Inputs + len(p.Steps) - 1
}

func (p *Program) output(values ...int) { p.Outputs = append(p.Outputs, values...) }

// outputPair gives the results for a point and its negative.
func (p *Program) outputPair(even int, factor float64, odd int) {
	p.output(p.add(even, factor, odd), p.add(even, -factor, odd))
}

// The points for tiles of 4 and 5 are 0, ±a, ±b and infinity. Those for tiles of 2 are 0, ±1 and infinity.
const a, b = 0.625, 1.5

// Programs returns every transform.
func Programs() []*Program {
	ofA, ofB := [2]float64{a, 2 * a * a * (a*a - b*b)}, [2]float64{b, 2 * b * b * (b*b - a*a)}
	return []*Program{
		image2(), filter(2, 3, -1, [2]float64{1, 2}), products2(),
		sixPointImage(), filter(4, 3, a*a*b*b, ofA, ofB), sixPointProducts(4),
		filter(5, 2, a*a*b*b, ofA, ofB), sixPointProducts(5),
	}
}

func image2() *Program {
	p := &Program{Stage: "FromImage", Tile: 2, Inputs: 4}
	p.output(p.add(2, -1, 0))
	p.outputPair(2, 1, 1)
	p.output(p.add(3, -1, 1))
	return p
}

// sixPointImage serves the tiles of 5 too.
func sixPointImage() *Program {
	p := &Program{Stage: "FromImage", Tile: 4, Inputs: 6}
	end := func(first int) int { return p.add(p.add(first+4, -(a*a+b*b), first+2), a*a*b*b, first) }
	p.output(end(0))
	p.outputPair(p.add(4, -b*b, 2), a, p.add(3, -b*b, 1))
	p.outputPair(p.add(4, -a*a, 2), b, p.add(3, -a*a, 1))
	p.output(end(1))
	return p
}

// filter takes the divisor for the point zero, and each positive point with its divisor.
func filter(tile, taps int, zeroDivisor float64, points ...[2]float64) *Program {
	p := &Program{Stage: "FromFilter", Tile: tile, Inputs: taps}
	p.output(p.add(None, 1/zeroDivisor, 0))
	for _, point := range points {
		x, divisor := point[0], point[1]
		even := p.add(None, 1/divisor, 0)
		if taps > 2 {
			even = p.add(even, x*x/divisor, 2)
		}
		p.outputPair(even, x/divisor, 1)
	}
	p.output(taps - 1)
	return p
}

func products2() *Program {
	p := &Program{Stage: "FromProducts", Tile: 2, Inputs: 4}
	p.output(p.add(0, 1, p.add(1, 1, 2)), p.add(3, 1, p.add(1, -1, 2)))
	return p
}

func sixPointProducts(tile int) *Program {
	p := &Program{Stage: "FromProducts", Tile: tile, Inputs: 6}
	// Even powers take the sum of a point and its negative, and odd ones the difference.
	ofA, ofB := [2]int{p.add(1, 1, 2), p.add(1, -1, 2)}, [2]int{p.add(3, 1, 4), p.add(3, -1, 4)}
	for power := range tile {
		base := None
		switch power {
		case 0:
			base = 0
		case tile - 1:
			base = 5
		}
		base = p.add(base, math.Pow(a, float64(power)), ofA[power%2])
		p.output(p.add(base, math.Pow(b, float64(power)), ofB[power%2]))
	}
	return p
}
