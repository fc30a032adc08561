package jpeg

import "libtfgo/runtime/compute/simd/pixel"

// plane is the samples of one component. Each covers across by down pixels.
type plane struct {
	samples               []byte
	stride, width, height int
	across, down          int
	smooth                bool
}

var biasesOfSquares, biasesOfPairs = [2]int16{8, 7}, [2]int16{4, 8}

// row returns a sample for each pixel of row y. Like libjpeg it interpolates where the plane is halved, with
// weights of 3 to 1 and rounding that alternates, and repeats samples otherwise.
func (p plane) row(y int, scratch *[]byte) []byte {
	near := p.samples[y/p.down*p.stride:][:p.width]
	if p.across == 1 && p.down == 1 {
		return near
	}
	if *scratch == nil {
		*scratch = make([]byte, p.width*p.across)
	}
	dst, far := *scratch, near
	if p.down == 2 {
		far = p.samples[min(max(y/2+2*(y%2)-1, 0), p.height-1)*p.stride:][:p.width]
	}
	switch {
	case p.smooth && p.across == 1 && p.down == 2:
		for x := range near {
			dst[x] = byte((3*int(near[x]) + int(far[x]) + 1 + y%2) >> 2)
		}
	case p.smooth && p.across == 2 && p.down == 2:
		pixel.Double(dst, near, far, &biasesOfSquares)
	case p.smooth && p.across == 2 && p.down == 1:
		pixel.Double(dst, near, near, &biasesOfPairs)
	case p.across == 2:
		for x, sample := range near {
			dst[2*x], dst[2*x+1] = sample, sample
		}
	default:
		for x := range dst {
			dst[x] = near[x/p.across]
		}
	}
	return dst
}
