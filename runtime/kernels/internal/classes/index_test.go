package classes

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
	var x Index[int64]
	expect := func(want ...int) {
		t.Helper()
		got := make([]int, 2)
		x.Find(pair, got)
		if !slices.Equal(got, want) {
			t.Errorf("found %v, want %v", got, want)
		}
	}
	x.Reserve(2)
	x.Add(pair[:1], make([]int, 1))
	expect(0, -1)
	x.Add(pair[1:], make([]int, 1))
	expect(0, 1)
	x.Remove(pair[0])
	expect(-1, 0)
}
