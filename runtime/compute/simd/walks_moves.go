package simd

import (
	"unsafe"

	"libtfgo/runtime/base/tensor"
)

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func walkAt[T tensor.Float](values []T, index int) *float64 {
	return (*float64)(unsafe.Pointer(&values[index]))
}

// TransposeFloats sets dst[row*dstStride+col] to src[col*srcStride+row], for each of rows by cols elements. One of the
// types must be float64.
func TransposeFloats[D, S tensor.Float](dst []D, dstStride int, src []S, srcStride, rows, cols int) {
	w := ActiveWalks()
	side := w.Lanes
	if side == 1 || min(rows, cols) < side {
		plainTranspose(dst, dstStride, src, srcStride, rows, cols)
		return
	}
	_, _ = dst[(rows-1)*dstStride+cols-1], src[(cols-1)*srcStride+rows-1]
	routine := choice(sizeOf[S]() == 4, w.transposeFromSingles,
		choice(sizeOf[D]() == 4, w.transposeToSingles, w.transpose))
	walk := Walk{Steps: 1, DstLeg: dstStride * sizeOf[D](), SrcLeg: srcStride * sizeOf[S]()}
	down := rows >= cols // The squares of one call lie along the longer side.
	if down {
		walk.DstSkip = side * (walk.DstLeg - sizeOf[D]())
	} else {
		walk.SrcSkip = side * (walk.SrcLeg - sizeOf[S]())
	}
	squares := func(along, across, count int) {
		row, col := choice(down, along, across), choice(down, across, along)
		walk.Dst, walk.Src, walk.Runs = walkAt(dst, row*dstStride+col), walkAt(src, col*srcStride+row), count
		routine(walk)
	}
	long, short := max(rows, cols), min(rows, cols)
	for next := 0; next < short; next += side { // The last square in each direction overlaps the one before it.
		squares(0, min(next, short-side), long/side)
		if long%side != 0 {
			squares(long-side, min(next, short-side), 1)
		}
	}
}

func plainTranspose[D, S tensor.Float](dst []D, dstStride int, src []S, srcStride, rows, cols int) {
	if rows > cols {
		for col := range cols {
			for row, value := range src[col*srcStride:][:rows] {
				dst[row*dstStride+col] = D(value)
			}
		}
		return
	}
	for row := range rows {
		line := dst[row*dstStride:][:cols]
		for col := range line {
			line[col] = D(src[col*srcStride+row])
		}
	}
}

// Unzip fills the first lanes of each point with a row of that many complex numbers. Rows start stride parts apart.
func Unzip[S tensor.Float](w *Walks, points []float64, src []S, stride, lanes int) {
	count := len(points) / (2 * w.Lanes)
	src = src[:(count-1)*stride+2*lanes]
	if lanes == w.Lanes && lanes > 1 {
		choice(sizeOf[S]() == 4, w.unzipFromSingles, w.unzip)(Walk{
			Dst: &points[0], Src: walkAt(src, 0), Runs: count, Steps: 1, SrcSkip: (stride - 2*lanes) * sizeOf[S](),
		})
		return
	}
	for lane := range lanes {
		for i := range count {
			at, from := 2*w.Lanes*i+lane, i*stride+2*lane
			points[at], points[at+w.Lanes] = float64(src[from]), float64(src[from+1])
		}
	}
}

// Zip undoes Unzip.
func Zip[D tensor.Float](w *Walks, dst []D, stride int, points []float64, lanes int) {
	count := len(points) / (2 * w.Lanes)
	dst = dst[:(count-1)*stride+2*lanes]
	if lanes == w.Lanes && lanes > 1 {
		choice(sizeOf[D]() == 4, w.zipToSingles, w.zip)(Walk{
			Dst: walkAt(dst, 0), Src: &points[0], Runs: count, Steps: 1, DstSkip: (stride - 2*lanes) * sizeOf[D](),
		})
		return
	}
	for lane := range lanes {
		for i := range count {
			at, to := 2*w.Lanes*i+lane, i*stride+2*lane
			dst[to], dst[to+1] = D(points[at]), D(points[at+w.Lanes])
		}
	}
}
