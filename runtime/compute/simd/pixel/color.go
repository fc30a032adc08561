package pixel

// The formulas are JFIF's, in 16-bit fixed point.
const half = 1 << 15

// fromRGB holds the weights of red, green and blue in luma, blueness and redness, and what is added to each.
var fromRGB = [3][4]int32{
	{19595, 38470, 7471, half},
	{-11059, -21709, 32768, 128<<16 + half - 1},
	{32768, -27439, -5329, 128<<16 + half - 1},
}

func mix(weights *[4]int32, r, g, b byte) byte {
	return byte((weights[0]*int32(r) + weights[1]*int32(g) + weights[2]*int32(b) + weights[3]) >> 16)
}

// Luma returns the grey of a colour.
func Luma(r, g, b byte) byte { return mix(&fromRGB[0], r, g, b) }

// ToYCbCr splits the RGB pixels of src into three planes.
func ToYCbCr(luma, blueness, redness, src []byte) {
	count, x := len(src)/3, 0
	luma, blueness, redness = luma[:count], blueness[:count], redness[:count]
	if fast := assembly(); fast != nil && count >= 8 {
		fast.toYCbCr(&luma[0], &blueness[0], &redness[0], &src[0], count/8)
		x = count &^ 7
	}
	for ; x < count; x++ {
		r, g, b := src[3*x], src[3*x+1], src[3*x+2]
		luma[x], blueness[x], redness[x] = Luma(r, g, b), mix(&fromRGB[1], r, g, b), mix(&fromRGB[2], r, g, b)
	}
}

// FromYCbCr fills dst with RGB pixels.
func FromYCbCr(dst, luma, blueness, redness []byte) {
	count, x := len(dst)/3, 0
	luma, blueness, redness = luma[:count], blueness[:count], redness[:count]
	if fast := assembly(); fast != nil && count >= 16 {
		fast.fromYCbCr(&dst[0], &luma[0], &blueness[0], &redness[0], count/16)
		x = count &^ 15
	}
	for ; x < count; x++ {
		y, cb, cr, pixel := int32(luma[x])<<16+half, int32(blueness[x])-128, int32(redness[x])-128, (*[3]byte)(dst[3*x:])
		pixel[0], pixel[1], pixel[2] = clamp((y+91881*cr)>>16), clamp((y-22554*cb-46802*cr)>>16), clamp((y+116130*cb)>>16)
	}
}

// Halve fills dst with the means of squares of four samples. The rounding alternates, so that it has no bias.
func Halve(dst, top, bottom []byte) {
	top, bottom = top[:2*len(dst)], bottom[:2*len(dst)]
	x := 0
	if fast := assembly(); fast != nil && len(dst) >= 16 {
		fast.halve(&dst[0], &top[0], &bottom[0], len(dst)/16)
		x = len(dst) &^ 15
	}
	for ; x < len(dst); x++ {
		dst[x] = byte((int(top[2*x]) + int(top[2*x+1]) + int(bottom[2*x]) + int(bottom[2*x+1]) + 1 + x&1) >> 2)
	}
}

// Double gives two samples for each of near. It weighs near and far by 3 to 1, and each sample and its neighbour alike.
// The biases are the sixteenths that are added to the left and to the right one before they are rounded down.
func Double(dst, near, far []byte, biases *[2]int16) {
	dst, far = dst[:2*len(near)], far[:len(near)]
	last := len(near) - 1
	fast := assembly()
	if fast == nil || last <= 16 {
		doubleRange(dst, near, far, biases, 0, len(near))
		return
	}
	doubleRange(dst, near, far, biases, 0, 1)
	fast.double(&dst[2], &near[1], &far[1], (last-1)/16, biases)
	fast.double(&dst[2*(last-16)], &near[last-16], &far[last-16], 1, biases)
	doubleRange(dst, near, far, biases, last, len(near))
}

func doubleRange(dst, near, far []byte, biases *[2]int16, start, end int) {
	column := func(x int) int { return 3*int(near[x]) + int(far[x]) }
	before, here := column(max(start-1, 0)), column(start)
	for x := start; x < end; x++ {
		after, pair := column(min(x+1, len(near)-1)), (*[2]byte)(dst[2*x:])
		pair[0], pair[1] = byte((3*here+before+int(biases[0]))>>4), byte((3*here+after+int(biases[1]))>>4)
		before, here = here, after
	}
}
