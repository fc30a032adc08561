package simd

import (
	"sync"

	"golang.org/x/sys/cpu"

	"libtfgo/runtime/base/system"
)

//go:noescape
func squaresByAMXOfAVX512(s *Squares, areFloats bool)

// withMatrixUnit has the tiles that leave most of their work to AMX. Linux is asked for it only once a model needs it,
// because it makes the frames of all the process's signals larger.
var withMatrixUnit = sync.OnceValue(func() (found []*Narrow) {
	if x := cpu.X86; !x.HasAMXInt8 || !x.HasAMXBF16 || !system.EnableAMX() {
		return nil
	}
	speeds := map[Operand]float64{Int8: 10, BFloat16: 5}
	for _, tiles := range narrowTiles {
		if tiles.takesSums && tiles.hasFeatures {
			unit, areFloats := *tiles, tiles.Right == BFloat16
			unit.Name, unit.speed = "AMX", speeds[tiles.Right]
			unit.MultiplySquares = func(s *Squares) { squaresByAMXOfAVX512(s, areFloats) }
			found = append(found, &unit)
		}
	}
	return found
})
