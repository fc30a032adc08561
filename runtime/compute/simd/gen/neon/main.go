// Command neon generates for arm64 the routines that command dense generates for amd64, and a transposer.
package main

import (
	"fmt"

	"libtfgo/runtime/compute/simd/gen/arm"
)

func main() {
	file := arm.NewFile("neon")
	for _, size := range []int{4, 8} {
		file.Install("denseF%d[NEON] = &Dense[float%[1]d]{\nLanes: %d, Vectors: %d, Pack: %s, Dots: %s, AddRows: %s,",
			8*size, arm.Bytes/size, tileVectors, pack(file, size), dots(file, size), addRows(file, size))
		file.Install("tiles: [TileRows][]func(*Tiles){\n%s},\n}", allTiles(file, size, false))
	}
	allWindows(file)
	allOverlaps(file)
	allMixes(file)
	file.Install("tileTransposers[NEON] = []tileTransposer{{4, %s}}", transposeStrip(file))
	file.Write("dense")
	writeNarrow()
}

// arguments reads and writes the struct that a routine's only parameter points to.
type arguments struct {
	*arm.Func
	structType string
	base       arm.R
}

func routine(file *arm.File, name string, size int, structType string, body func(arguments)) string {
	return file.Func(name, size, "(args *"+structType+")", 8, func(f *arm.Func) {
		body(arguments{f, structType, f.From("args+0(FP)")})
	})
}

// field returns the address of a field, or of a word in it if it is an array.
func (a arguments) field(name string, index ...int) string {
	if len(index) > 0 {
		return fmt.Sprintf("(%s_%s+%d)(%v)", a.structType, name, 8*index[0], a.base)
	}
	return fmt.Sprintf("%s_%s(%v)", a.structType, name, a.base)
}

func (a arguments) get(name string, index ...int) arm.R { return a.From(a.field(name, index...)) }

// ifFlag emits code that runs if a field of type bool is set.
func (a arguments) ifFlag(name string, body func()) {
	a.Scope(func() {
		flag := a.Reg()
		a.Emit("MOVBU %s, %v", a.field(name), flag)
		a.IfSet(flag, body)
	})
}

// ifAddress emits code that gets a copy of a field, and runs unless that is zero.
func (a arguments) ifAddress(name string, body func(address arm.R)) {
	a.Scope(func() {
		address := a.get(name)
		a.IfSet(address, func() { body(address) })
	})
}

// move adds to a field a constant or a register.
func (a arguments) move(name string, step any) {
	a.ifAddress(name, func(address arm.R) {
		a.Emit("ADD %v, %v", step, address)
		a.Emit("MOVD %v, %s", address, a.field(name))
	})
}

// moveByStrides adds to a field some multiple of its stride.
func (a arguments) moveByStrides(name string, count int) {
	a.Scope(func() {
		step := a.get(name + "Stride")
		a.Emit("MUL %v, %v", a.From(fmt.Sprintf("$%d", count)), step)
		a.move(name, step)
	})
}

// byChannel emits the steps that have a value for each channel. Apply combines the sums with the values at an address.
func (a arguments) byChannel(apply func(values arm.R, combine arm.Operation)) {
	a.ifAddress("Shifts", func(values arm.R) { apply(values, arm.Add) })
	a.ifAddress("Scales", func(values arm.R) { apply(values, arm.Mul) })
	a.ifAddress("Bias", func(values arm.R) { apply(values, arm.Add) })
}

// finishChannels is byChannel for sums that all belong to the vector of channels at offset.
func (a arguments) finishChannels(memory arm.Access, sums []arm.V, offset arm.R) {
	a.byChannel(func(values arm.R, combine arm.Operation) {
		value := memory.Loaded(a.Plus(values, offset), 0)
		for _, sum := range sums {
			a.Do(combine, sum, sum, value)
		}
	})
}

func (a arguments) bounds() [2]arm.V {
	return [...]arm.V{a.SplatDouble(a.field("Min")), a.SplatDouble(a.field("Max"))}
}

func (a arguments) limit(values []arm.V, bounds [2]arm.V) {
	for _, value := range values {
		a.Do(arm.Max, value, value, bounds[0])
		a.Do(arm.Min, value, value, bounds[1])
	}
}
