package simd

//go:generate go run -C gen ./transpose

// tileTransposer transposes a strip of square tiles, which lie side by side in the destination.
type tileTransposer struct {
	side  int
	strip func(dst *uint32, dstStride int, src *uint32, srcStride, tiles int)
}

// tileTransposers lists, for each level, the tiles that it has, largest first.
var tileTransposers [numLevels][]tileTransposer

// Transpose32 sets dst[row*dstStride+col] to src[col*srcStride+row], for each of rows by cols elements.
func Transpose32(dst []uint32, dstStride int, src []uint32, srcStride, rows, cols int) {
	for _, tiles := range tileTransposers[active] {
		if min(rows, cols) >= tiles.side {
			tiles.cover(dst, dstStride, src, srcStride, rows, cols)
			return
		}
	}
	for row := range rows {
		line := dst[row*dstStride:][:cols]
		for col := range line {
			line[col] = src[col*srcStride+row]
		}
	}
}

// reversers holds, for the levels that have one, a routine that stores groups of reversedGroup elements to dst, reading
// backwards from the group at src.
var reversers [numLevels]func(dst, src *uint32, groups int)

const reversedGroup = 8

// Reverse32 sets dst to the elements of src, which has as many, in the opposite order.
func Reverse32(dst, src []uint32) {
	src = src[:len(dst)]
	if reverse, groups := reversers[active], len(dst)/reversedGroup; reverse != nil && groups > 0 {
		reverse(&dst[0], &src[len(src)-reversedGroup], groups)
		dst = dst[groups*reversedGroup:]
	}
	for i := range dst {
		dst[i] = src[len(dst)-1-i]
	}
}

// cover transposes a whole matrix without partial tiles: the last in each direction overlaps the one before it.
func (t tileTransposer) cover(dst []uint32, dstStride int, src []uint32, srcStride, rows, cols int) {
	_, _ = dst[(rows-1)*dstStride+cols-1], src[(cols-1)*srcStride+rows-1]
	for next := 0; next < rows; next += t.side {
		row := min(next, rows-t.side)
		t.strip(&dst[row*dstStride], dstStride, &src[row], srcStride, cols/t.side)
		col := cols - t.side
		if cols%t.side != 0 {
			t.strip(&dst[row*dstStride+col], dstStride, &src[col*srcStride+row], srcStride, 1)
		}
	}
}
