package pixel

// Filter is how a row of a PNG predicts each byte, from those of the pixels on its left and above.
type Filter byte

// The filters, numbered as in a file.
const (
	FilterNone Filter = iota
	FilterLeft
	FilterUp
	FilterMean
	FilterPaeth
	NumFilters
)

// Paeth predicts a byte by whichever neighbour is nearest to the plane through all three. That is the corner only if it
// lies in the middle third between the two others, and else the one that is further from the corner.
func Paeth(left, up, corner byte) byte {
	a, b, nearest := int32(left), int32(up), int32(corner)
	pivot, low, high := 3*nearest-a-b, min(a, b), max(a, b)
	if pivot >= high {
		nearest = low
	}
	if pivot <= low {
		nearest = high
	}
	return byte(nearest)
}

// Unfilter fills a row from its differences in src. A pixel has step bytes, from 1 to 8, and dst overlaps no other row.
func Unfilter(filter Filter, dst, src, above []byte, step int) {
	const turnBytes = 8
	src, above = src[:len(dst)], above[:len(dst)]
	if filter == FilterNone {
		copy(dst, src)
		return
	}
	if filter == FilterUp { // No byte needs another of its row.
		step = turnBytes
	}
	x := 0
	if fast := assembly(); fast != nil && len(dst) >= turnBytes {
		count := (len(dst)-turnBytes)/step + 1
		fast.unfilter[filter](&dst[0], &src[0], &above[0], step, count)
		x = count * step
	}
	for ; x < min(step, len(dst)); x++ {
		dst[x] = src[x] + [NumFilters]byte{FilterUp: above[x], FilterMean: above[x] / 2, FilterPaeth: above[x]}[filter]
	}
	switch filter {
	case FilterLeft:
		for ; x < len(dst); x++ {
			dst[x] = src[x] + dst[x-step]
		}
	case FilterUp:
		for ; x < len(dst); x++ {
			dst[x] = src[x] + above[x]
		}
	case FilterMean:
		for ; x < len(dst); x++ {
			dst[x] = src[x] + byte((int(dst[x-step])+int(above[x]))>>1)
		}
	default:
		for ; x < len(dst); x++ {
			dst[x] = src[x] + Paeth(dst[x-step], above[x], above[x-step])
		}
	}
}

// SubtractPaeth fills dst with the differences of a row from their predictions. Both rows start with one more pixel.
func SubtractPaeth(dst, row, above []byte, step int) {
	left, corner, here, up := row[:len(dst)], above[:len(dst)], row[step:][:len(dst)], above[step:][:len(dst)]
	x := 0
	if fast := assembly(); fast != nil && len(dst) >= 16 {
		fast.subtractPaeth(&dst[0], &here[0], &left[0], &up[0], &corner[0], len(dst)/16)
		x = len(dst) &^ 15
	}
	for ; x < len(dst); x++ {
		dst[x] = here[x] - Paeth(left[x], up[x], corner[x])
	}
}
