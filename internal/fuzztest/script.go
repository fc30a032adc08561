package fuzztest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A script is the input of a fuzz test that edits samples. Its first byte chooses the sample, and each group of
// editBytes after that seeds one edit, unless it is zero. So changing a byte changes one edit and keeps the others,
// and the fuzzer can build on an input that has reached new code.
const (
	editBytes = 4
	maxEdits  = 8
)

// AddScripts seeds a fuzz test with each of so many samples as it is, and with one edit.
func AddScripts(f *testing.F, samples int) {
	for sample := range samples {
		for edit := range 2 {
			script := make([]byte, 1+maxEdits*editBytes)
			script[0], script[1] = byte(sample), byte(edit)
			f.Add(script)
		}
	}
}

// Script returns the sample that a script chooses, and a source of randomness for each of its edits.
func Script(script []byte, samples int) (sample int, edits []*rand.Rand) {
	if len(script) == 0 {
		return 0, nil
	}
	for place := range min((len(script)-1)/editBytes, maxEdits) {
		if seed := binary.LittleEndian.Uint32(script[1+place*editBytes:]); seed != 0 {
			edits = append(edits, rand.New(rand.NewPCG(uint64(seed), uint64(place))))
		}
	}
	return int(script[0]) % samples, edits
}

// Pick returns one of the choices.
func Pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

var extremes = []int64{
	127, 255, 256, 257, 1 << 15, 1 << 16, 1 << 21, 1 << 28, math.MaxInt32, math.MinInt32, 1 << 32, 1 << 40, -1 << 40,
	1 << 62, math.MaxInt64, math.MinInt64,
}

// Number returns a number to try in place of another.
func Number(random *rand.Rand, old int64) int64 {
	switch random.IntN(6) {
	case 0:
		return Pick(random, extremes)
	case 1:
		return random.Int64N(34)
	case 2:
		return Pick(random, []int64{old - 1, old + 1, 2 * old, -old})
	}
	return random.Int64N(7) - 2
}

// Bytes returns a copy of data with one edit.
func Bytes(random *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	if len(data) == 0 {
		return append(data, byte(Number(random, 0)))
	}
	at := random.IntN(len(data))
	end := min(at+1+random.IntN(8), len(data))
	switch random.IntN(8) {
	case 0:
		return slices.Delete(data, at, Pick(random, []int{end, len(data)}))
	case 1:
		return slices.Insert(data, at, slices.Clone(data[at:end])...)
	case 2:
		return slices.Replace(data, at, at+1, binary.AppendUvarint(nil, uint64(Number(random, int64(data[at]))))...)
	case 3:
		data[at] ^= 1 << random.IntN(8)
	case 4:
		data[at] = byte(Number(random, int64(data[at])))
	default: // An element of a tensor.
		size := Pick(random, []int{4, 4, 8})
		at -= at % size
		copy(data[at:], binary.LittleEndian.AppendUint64(nil, uint64(Number(random, int64(data[at]))))[:size])
	}
	return data
}
