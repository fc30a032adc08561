package simd

//go:generate go run -C gen ./resample

type resampleRoutines struct {
	lerp func(dst, src []float32, width int, places []Between)
	mix  func(dst, src []float32, width int, taps []Tap, bounds []int)
	add  func(dst, src []float32, width int, moves []Move)
}

var resamplers = [numLevels]resampleRoutines{
	Go: {lerpRows, mixRows, addMovedRows}, NEON: {lerpRows, mixRows, addMovedRows},
}

// LerpRows fills one row of dst for each place, by linear interpolation between two rows of src. Rows have width
// elements. The caller vouches that src has the rows.
func LerpRows(dst, src []float32, width int, places []Between) {
	resamplers[active].lerp(dst[:len(places)*width], src, width, places)
}

// MixRows sets row i of dst to the sum of taps[bounds[i]:bounds[i+1]] over the rows of src. Rows have width
// elements. The caller vouches that the bounds ascend and that src has the rows.
func MixRows(dst, src []float32, width int, taps []Tap, bounds []int) {
	resamplers[active].mix(dst[:(len(bounds)-1)*width], src, width, taps[:bounds[len(bounds)-1]], bounds)
}

// AddMovedRows adds rows of src to rows of dst, in order. The caller vouches that both have the rows.
func AddMovedRows(dst, src []float32, width int, moves []Move) {
	resamplers[active].add(dst, src, width, moves)
}

func addMovedRows(dst, src []float32, width int, moves []Move) {
	add := Floats[float32]().Add
	for _, move := range moves {
		sums := dst[int(move.To)*width:][:width]
		add(sums, sums, src[int(move.From)*width:][:width])
	}
}

func lerpRows(dst, src []float32, width int, places []Between) {
	for i, place := range places {
		row, low, high := dst[i*width:][:width], src[int(place.Low)*width:][:width], src[int(place.High)*width:][:width]
		for j := range row {
			row[j] = low[j] + float32((high[j]-low[j])*place.Fraction)
		}
	}
}

func mixRows(dst, src []float32, width int, taps []Tap, bounds []int) {
	clear(dst)
	for i, end := range bounds[1:] {
		row := dst[i*width:][:width]
		for _, tap := range taps[bounds[i]:end] {
			for j, value := range src[int(tap.Row)*width:][:width] {
				row[j] += value * tap.Weight
			}
		}
	}
}
