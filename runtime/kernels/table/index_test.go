package table

import (
	"slices"
	"testing"
)

func TestKeysWithEqualHashesStayApart(t *testing.T) {
	var pair []int64
	seen := map[uint32]int64{}
	for k := int64(0); pair == nil; k++ {
		if other, found := seen[hashOf(k)]; found {
			pair = []int64{other, k}
		}
		seen[hashOf(k)] = k
	}
	var x index[int64]
	expect := func(want ...int) {
		t.Helper()
		got := make([]int, 2)
		x.find(pair, got)
		if !slices.Equal(got, want) {
			t.Errorf("found %v, want %v", got, want)
		}
	}
	x.reserve(2)
	x.add(pair[0])
	expect(0, -1)
	x.add(pair[1])
	expect(0, 1)
	x.remove(pair[0])
	expect(-1, 0)
}
