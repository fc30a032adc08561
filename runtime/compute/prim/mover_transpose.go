package prim

import (
	"encoding/binary"
	"unsafe"

	"libtfgo/runtime/compute/simd"
)

// bandCols is how many rows of a transpose's source are read side by side. More would evict each other from the
// first cache when their stride is a power of two.
const bandCols = 8

func moveInBands[T any](dst, src unsafe.Pointer, rows, cols copyAxis) {
	whole, step := cols.size/bandCols*bandCols, cols.src
	for col := 0; col < whole; col += bandCols {
		for row := range rows.size {
			to, from := elementAt[[bandCols]T](dst, row*rows.dst+col*cols.dst), unsafe.Add(src, row*rows.src+col*step)
			to[0] = *elementAt[T](from, 0)
			to[1] = *elementAt[T](from, step)
			to[2] = *elementAt[T](from, 2*step)
			to[3] = *elementAt[T](from, 3*step)
			from = unsafe.Add(from, 4*step)
			to[4] = *elementAt[T](from, 0)
			to[5] = *elementAt[T](from, step)
			to[6] = *elementAt[T](from, 2*step)
			to[7] = *elementAt[T](from, 3*step)
		}
	}
	if whole < cols.size {
		moveStrided[T](unsafe.Add(dst, whole*cols.dst), unsafe.Add(src, whole*step), rows,
			copyAxis{cols.size - whole, cols.dst, step})
	}
}

// moveThin moves a plane that is too thin for a tile, along its longer side.
func moveThin[T any](dst, src unsafe.Pointer, rows, cols copyAxis) {
	if cols.size >= bandCols {
		moveInBands[T](dst, src, rows, cols)
	} else {
		moveStrided[T](dst, src, cols, rows)
	}
}

func moveInTiles(dst, src unsafe.Pointer, rows, cols copyAxis) {
	if !tryTiles(simd.Transpose32, dst, src, rows, cols) {
		moveThin[uint32](dst, src, rows, cols)
	}
}

func moveLongsInTiles(dst, src unsafe.Pointer, rows, cols copyAxis) {
	if !tryTiles(simd.TransposeFloats[float64], dst, src, rows, cols) {
		moveInBands[uint64](dst, src, rows, cols)
	}
}

// tryTiles moves a plane by a vector routine if it is wide enough and has whole strides, and reports whether it did.
func tryTiles[T any](
	transpose func(dst []T, dstStride int, src []T, srcStride, rows, cols int),
	dst, src unsafe.Pointer, rows, cols copyAxis,
) bool {
	size := bytesOf[T]()
	if min(rows.size, cols.size) < bandCols || rows.dst%size != 0 || cols.src%size != 0 {
		return false
	}
	dstStride, srcStride := rows.dst/size, cols.src/size
	transpose(runAt[T](dst, 0, (rows.size-1)*dstStride+cols.size), dstStride,
		runAt[T](src, 0, (cols.size-1)*srcStride+rows.size), srcStride, rows.size, cols.size)
	return true
}

// moveInWords transposes small elements in square tiles whose rows are 64-bit words. The last tile in each direction
// overlaps the one before it.
func moveInWords[T uint8 | uint16](dst, src unsafe.Pointer, rows, cols copyAxis) {
	side, tile := 8/int(unsafe.Sizeof(T(0))), transposeBytes
	if side == 4 {
		tile = transposeShorts
	}
	if min(rows.size, cols.size) < side {
		moveThin[T](dst, src, rows, cols)
		return
	}
	for nextCol := 0; nextCol < cols.size; nextCol += side {
		for nextRow := 0; nextRow < rows.size; nextRow += side {
			row, col := min(nextRow, rows.size-side), min(nextCol, cols.size-side)
			tile(unsafe.Add(dst, row*rows.dst+col*cols.dst), unsafe.Add(src, row*rows.src+col*cols.src), rows.dst, cols.src)
		}
	}
}

func loadWord(base unsafe.Pointer, offset int) uint64 {
	return binary.LittleEndian.Uint64(elementAt[[8]byte](base, offset)[:])
}

func storeWord(base unsafe.Pointer, offset int, word uint64) {
	binary.LittleEndian.PutUint64(elementAt[[8]byte](base, offset)[:], word)
}

// exchange swaps each odd group of bits in a with the even one before it in b. Evens marks the even groups.
func exchange(a, b uint64, bits uint, evens uint64) (newA, newB uint64) {
	differing := (a>>bits ^ b) & evens
	return a ^ differing<<bits, b ^ differing
}

const evenBytes, evenShorts, evenInts = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff

// storeShortColumns stores four words, as rows of 16-bit elements, transposed.
func storeShortColumns(dst unsafe.Pointer, stride int, a, b, c, d uint64) {
	a, b = exchange(a, b, 16, evenShorts)
	c, d = exchange(c, d, 16, evenShorts)
	a, c = exchange(a, c, 32, evenInts)
	b, d = exchange(b, d, 32, evenInts)
	storeWord(dst, 0, a)
	storeWord(dst, stride, b)
	storeWord(dst, 2*stride, c)
	storeWord(dst, 3*stride, d)
}

func transposeShorts(dst, src unsafe.Pointer, dstStride, srcStride int) {
	storeShortColumns(dst, dstStride, loadWord(src, 0), loadWord(src, srcStride),
		loadWord(src, 2*srcStride), loadWord(src, 3*srcStride))
}

func transposeBytes(dst, src unsafe.Pointer, dstStride, srcStride int) {
	a, b := exchange(loadWord(src, 0), loadWord(src, srcStride), 8, evenBytes)
	c, d := exchange(loadWord(src, 2*srcStride), loadWord(src, 3*srcStride), 8, evenBytes)
	e, f := exchange(loadWord(src, 4*srcStride), loadWord(src, 5*srcStride), 8, evenBytes)
	g, h := exchange(loadWord(src, 6*srcStride), loadWord(src, 7*srcStride), 8, evenBytes)
	storeShortColumns(dst, 2*dstStride, a, c, e, g)
	storeShortColumns(unsafe.Add(dst, dstStride), 2*dstStride, b, d, f, h)
}
