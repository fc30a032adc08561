package simd

import "math"

// philoxOnVectors fills some of the first blocks, and returns how many. It steps only the first word of the counter.
func philoxOnVectors(blocks [][4]uint32, key, low, high uint64) int {
	const blocksPerTurn = 8
	turns := min(len(blocks), int(math.MaxUint32-uint32(low))) / blocksPerTurn
	if turns == 0 || active < AVX2 {
		return 0
	}
	var keys [philoxRounds][2]uint32
	for round := range uint32(philoxRounds) {
		keys[round] = [2]uint32{uint32(key) + round*philoxStep0, uint32(key>>32) + round*philoxStep1}
	}
	counter := [4]uint32{uint32(low), uint32(low >> 32), uint32(high), uint32(high >> 32)}
	philoxAVX2(&blocks[0], turns, &counter, &keys)
	return turns * blocksPerTurn
}
