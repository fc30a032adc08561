package codec

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// encodingWork is the memory that encoding may take, in multiples of the image's.
const encodingWork = 4

// EncodePNG compresses an image of uint8 or uint16 and 1 to 4 channels, at one of zlib's levels. Package png would
// not keep the channels: it has no grey with alpha, and drops an alpha that is opaque. It throws.
func EncodePNG(team parallel.Team, pixels *tensor.Tensor, level int) string {
	height, width, channels, size := pixels.Dim(0), pixels.Dim(1), pixels.Dim(2), pixels.DType().Size()
	status.Check(buffer.Check(len(pixels.Bytes()), encodingWork))
	var compressed bytes.Buffer
	stream, err := compressorFor(&compressed, level)
	if err != nil {
		status.Refusef("%v", err)
	}
	defer recycleCompressor(stream, level)
	step, length := channels*size, width*channels*size
	// Both rows start with a pixel of zeros, which is what the filter takes to lie left of the image.
	above, row, filtered := make([]byte, step+length), make([]byte, step+length), make([]byte, 1+length)
	filtered[0] = paethFilter
	for y := range height {
		status.Check(team.Cancel.Err())
		copy(row[step:], pixels.Bytes()[y*length:])
		if size == 2 {
			for i := step; i < len(row); i += 2 {
				binary.BigEndian.PutUint16(row[i:], binary.NativeEndian.Uint16(row[i:]))
			}
		}
		for i := range length {
			filtered[1+i] = row[step+i] - paeth(row[i], above[step+i], above[i])
		}
		status.Must(stream.Write(filtered))
		above, row = row, above
	}
	status.Check(stream.Close())

	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	colorType := [...]byte{1: 0, 2: pngAlpha, 3: pngColor, 4: pngColor | pngAlpha}[channels]
	file := appendChunk([]byte(pngSignature), "IHDR", append(header, byte(8*size), colorType, 0, 0, 0))
	for part := range slices.Chunk(compressed.Bytes(), 1<<20) {
		file = appendChunk(file, "IDAT", part)
	}
	return string(appendChunk(file, "IEND", nil))
}

const paethFilter = 4

// paeth predicts a byte by whichever neighbour is nearest to the plane through all three.
func paeth(left, up, corner byte) byte {
	toLeft, toUp := int(up)-int(corner), int(left)-int(corner)
	toCorner := toLeft + toUp
	switch toLeft, toUp, toCorner = toLeft*toLeft, toUp*toUp, toCorner*toCorner; {
	case toLeft <= toUp && toLeft <= toCorner:
		return left
	case toUp <= toCorner:
		return up
	}
	return corner
}

func appendChunk(file []byte, kind string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
