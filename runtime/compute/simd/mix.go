package simd

// Stage is one of the transforms of Winograd's convolution (Lavin and Gray, 2015), along one dimension. Each maps its
// rows to or from some points. Tiles of 2 and 4 outputs are for three taps, and those of TwoTapTile for two.
type Stage int

const (
	// FromImage maps as many inputs to the points.
	FromImage Stage = iota
	// FromFilter maps the weights to the points.
	FromFilter
	// FromProducts maps the products at the points to the outputs, and has an epilogue.
	FromProducts
	numStages
)

// TwoTapTile is the largest size of a tile.
const TwoTapTile = 5

// MixPoints returns how many points a tile has.
func MixPoints(tile int) int { return len(finitePoints[tile]) + 1 }

// MixUnit divides the Length of every Mix.
const MixUnit = 4

var mixes [numLevels][numStages][TwoTapTile + 1]func(*Mix)

// Mixer returns the routine for a transform of float32.
func Mixer(stage Stage, tile int) func(*Mix) {
	if stage == FromImage && tile == TwoTapTile {
		tile-- // It has the same points.
	}
	if routine := mixes[active][stage][tile]; routine != nil {
		return routine
	}
	matrix := MixMatrix(stage, tile)
	return func(m *Mix) { mixGo(m, matrix, stage == FromProducts) }
}

// finitePoints holds the interpolation points for each size of tile, without the last, which is infinity. They have
// few bits, and keep the rounding errors close to the least possible.
var finitePoints = [...][]float64{
	2: {0, 1, -1}, 4: {0, 0.625, -0.625, 1.5, -1.5}, TwoTapTile: {0, 0.625, -0.625, 1.5, -1.5},
}

// MixMatrix returns for each result of a transform the factors of its inputs.
func MixMatrix(stage Stage, tile int) [][]float32 {
	points := finitePoints[tile]
	// powers evaluates a polynomial with that many coefficients at point i. At infinity only the last counts.
	powers := func(i, count int, scale float64) []float32 {
		row := make([]float32, count)
		if i == len(points) {
			row[count-1] = 1
			return row
		}
		for k := range row {
			row[k], scale = float32(scale), scale*points[i]
		}
		return row
	}
	matrix := make([][]float32, MixPoints(tile))
	taps := len(matrix) + 1 - tile
	for i := range matrix {
		roots, value := polynomialWithout(points, i)
		matrix[i] = [...][]float32{
			FromImage: roots, FromFilter: powers(i, taps, 1/value), FromProducts: powers(i, tile, 1),
		}[stage]
	}
	if stage != FromProducts {
		return matrix
	}
	transposed := make([][]float32, tile)
	for k := range transposed {
		for _, row := range matrix {
			transposed[k] = append(transposed[k], row[k])
		}
	}
	return transposed
}

// polynomialWithout returns the coefficients of the polynomial whose roots are the points but one, and its value there.
func polynomialWithout(points []float64, skipped int) (coefficients []float32, value float64) {
	coefficients, value = make([]float32, len(points)+1), 1
	coefficients[0] = 1
	for i, root := range points {
		if i == skipped {
			continue
		}
		var lower float32
		for k, coefficient := range coefficients {
			coefficients[k], lower = lower-float32(root)*coefficient, coefficient
		}
		if skipped < len(points) {
			value *= points[skipped] - root
		}
	}
	return coefficients, value
}

func mixGo(m *Mix, matrix [][]float32, finishes bool) {
	if finishes {
		matrix = matrix[:m.Outputs]
	}
	for run := range uintptr(m.Count) {
		for offset := uintptr(0); offset < uintptr(4*m.Length); offset += 4 * MixUnit {
			var in [len(m.In)][MixUnit]float32
			for j := range matrix[0] {
				in[j] = [MixUnit]float32(elementsAt[float32](m.In[j]+run*m.InStep+offset, MixUnit))
			}
			for i, row := range matrix {
				var s0, s1, s2, s3 float32
				for j, factor := range row {
					s0, s1, s2, s3 = s0+factor*in[j][0], s1+factor*in[j][1], s2+factor*in[j][2], s3+factor*in[j][3]
				}
				out, sums := m.Out+run*m.OutStep+uintptr(i)*m.OutStride+offset, [...]float32{s0, s1, s2, s3}
				if finishes {
					m.finish(sums[:], out, offset)
				}
				copy(elementsAt[float32](out, MixUnit), sums[:])
			}
		}
	}
}

func (m *Mix) finish(sums []float32, out, offset uintptr) {
	finishChannels(sums, offset, m.Shifts, m.Scales, m.Bias)
	for k := range sums {
		if m.Adds {
			sums[k] += elementsAt[float32](out+m.AddendOffset, MixUnit)[k]
		}
		if m.Clamped {
			sums[k] = min(max(sums[k], float32(m.Min)), float32(m.Max))
		}
	}
}
