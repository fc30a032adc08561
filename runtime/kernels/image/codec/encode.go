package codec

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd/pixel"
)

// encodingWork is the memory that encoding may take, in multiples of the image's.
const encodingWork = 4

// EncodePNG compresses an image of uint8 or uint16 and 1 to 4 channels, at a level from -1 to 9. Package png would
// not keep the channels: it has no grey with alpha, and drops an alpha that is opaque. It throws.
func EncodePNG(team parallel.Team, pixels *tensor.Tensor, level int) string {
	height, width, channels, size := pixels.Dim(0), pixels.Dim(1), pixels.Dim(2), pixels.DType().Size()
	status.Check(buffer.Check(len(pixels.Bytes()), encodingWork))
	length := width * channels * size
	filtered := buffer.NewScratch[byte](height * (1 + length))
	defer filtered.Free()
	team.For(height, parallel.Grain(4*length), func(start, end int) { filterRows(filtered.Data, pixels, start, end) })
	parts := compress(team, filtered.Data, level)

	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	colorType := [...]byte{1: 0, 2: pngAlpha, 3: pngColor, 4: pngColor | pngAlpha}[channels]
	file := appendChunk([]byte(pngSignature), "IHDR", append(header, byte(8*size), colorType, 0, 0, 0))
	total := 0
	for _, part := range parts {
		total += chunkOverhead + len(part)
	}
	file = slices.Grow(file, total+chunkOverhead)
	for _, part := range parts {
		file = appendChunk(file, "IDAT", part)
	}
	return string(appendChunk(file, "IEND", nil))
}

// filterRows stores some rows as their differences from Paeth's prediction, each after the number of that filter.
func filterRows(filtered []byte, pixels *tensor.Tensor, start, end int) {
	size := pixels.DType().Size()
	step := pixels.Dim(2) * size
	length := pixels.Dim(1) * step
	// Both rows start with a pixel of zeros, which is what the filter takes to lie left of the image.
	above, row := make([]byte, step+length), make([]byte, step+length)
	for y := max(start-1, 0); y < end; y++ {
		copy(row[step:], pixels.Bytes()[y*length:])
		for i := step; size == 2 && i < len(row); i += 2 {
			binary.BigEndian.PutUint16(row[i:], binary.NativeEndian.Uint16(row[i:]))
		}
		if y >= start {
			dst := filtered[y*(1+length):][:1+length]
			dst[0] = byte(pixel.FilterPaeth)
			pixel.SubtractPaeth(dst[1:], row, above, step)
		}
		above, row = row, above
	}
}

func appendChunk(file []byte, kind string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
