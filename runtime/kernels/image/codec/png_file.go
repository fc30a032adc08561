package codec

import (
	"hash/crc32"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/internal/textual"
)

// The bits of a PNG's colour type.
const (
	pngPalette = 1
	pngColor   = 2
	pngAlpha   = 4
)

// pngDepths lists the bits that a sample may have, for each colour type.
var pngDepths = [8][]int{
	0: {1, 2, 4, 8, 16}, pngColor | pngPalette: {1, 2, 4, 8},
	pngColor: {8, 16}, pngAlpha: {8, 16}, pngColor | pngAlpha: {8, 16},
}

// pngFile is what the chunks of a file hold.
type pngFile struct {
	width, height, depth int
	colorType            byte
	interlaced           bool
	// palette has three bytes for a colour, and alphas has one for each of the first colours.
	palette, alphas string
	// key is the colour that stands for a transparent pixel, or nil.
	key *rgba
	// gamma is the exponent that the file's levels have been raised to, or zero if it does not say.
	gamma float64
	// compressed is the parts of the zlib stream.
	compressed []string
}

// chunkOverhead is the bytes of a chunk's length, kind and checksum.
const chunkOverhead = 12

// pngChunk is a part of a file, from its kind to its checksum.
type pngChunk string

func (c pngChunk) kind() string { return string(c[:4]) }
func (c pngChunk) data() string { return string(c[4 : len(c)-4]) }

// optional reports whether the kind starts with a small letter, which says that a reader may do without the chunk.
func (c pngChunk) optional() bool { return c[0]&0x20 != 0 }

func (c pngChunk) intact() bool {
	return int(crc32.ChecksumIEEE(textual.Bytes(string(c[:len(c)-4])))) == bigEndian(string(c[len(c)-4:]))
}

func nextChunk(file string) (chunk pngChunk, rest string) {
	if len(file) < chunkOverhead || bigEndian(file[:4]) > len(file)-chunkOverhead {
		status.Throw(errCutShort)
	}
	end := chunkOverhead + bigEndian(file[:4])
	return pngChunk(file[4:end]), file[end:]
}

// readPNGHeader reads only the first chunk.
func readPNGHeader(contents string) *pngFile {
	chunk, _ := nextChunk(contents[len(pngSignature):])
	data := chunk.data()
	if chunk.kind() != "IHDR" || len(data) != 13 {
		status.Refusef("it is damaged: it starts with a chunk %q of %d bytes, and not with a header", chunk.kind(), len(data))
	}
	h := &pngFile{
		width: bigEndian(data[:4]), height: bigEndian(data[4:8]), depth: int(data[8]), colorType: data[9],
		interlaced: data[12] == 1,
	}
	if int(h.colorType) >= len(pngDepths) || !slices.Contains(pngDepths[h.colorType], h.depth) ||
		bigEndian(data[10:]) > 1 {
		status.Refusef("it is damaged: its header has the depth %d, the colour type %d and the methods %v",
			h.depth, h.colorType, []byte(data[10:]))
	}
	return h
}

// readChunks passes over an optional chunk that is damaged or comes too late, as libpng does.
func (h *pngFile) readChunks(contents string) {
	var chunk pngChunk
	for rest, count := contents[len(pngSignature):], 0; count == 0 || chunk.kind() != "IEND"; count++ {
		chunk, rest = nextChunk(rest)
		switch kind, intact := chunk.kind(), chunk.intact(); {
		case chunk.optional():
			if intact && h.compressed == nil {
				h.readOptional(kind, chunk.data())
			}
		case !intact:
			status.Refusef("it is damaged: a chunk %q has a wrong checksum", kind)
		case kind == "IDAT":
			h.compressed = append(h.compressed, chunk.data())
		case kind == "PLTE" && h.palette == "":
			h.palette = chunk.data()
		case kind != "IEND" && count > 0:
			status.Refusef("it is damaged or of an unsupported kind: it has an unexpected chunk %q", kind)
		}
	}
	if size := len(h.palette); h.colorType&pngPalette != 0 && (size == 0 || size > 3*256 || size%3 != 0) {
		status.Refusef("it is damaged: its palette has %d bytes", size)
	}
}

func (h *pngFile) readOptional(kind, data string) {
	switch {
	case kind == "sRGB":
		h.gamma = 0.45455
	case kind == "gAMA" && len(data) == 4 && h.gamma == 0:
		h.gamma = float64(bigEndian(data)) / 1e5
	case kind != "tRNS" || h.alphas != "" || h.key != nil:
	case h.colorType&pngPalette != 0 && 3*len(data) <= len(h.palette):
		h.alphas = data
	case h.colorType&^pngColor == 0 && len(data) == 2*h.samples():
		h.key = &rgba{3: opaque}
		top := 1<<h.depth - 1
		for i := range 3 {
			h.key[i] = uint16(bigEndian(data[2*i%len(data):][:2]) & top * opaque / top)
		}
	}
}

// samples returns how many numbers the file stores for a pixel.
func (h *pngFile) samples() int {
	if h.colorType&pngPalette != 0 {
		return 1
	}
	return 1 + int(h.colorType&pngColor) + int(h.colorType&pngAlpha)/pngAlpha
}

func (h *pngFile) channels() int {
	switch {
	case h.colorType&pngPalette == 0:
		return h.samples()
	case h.alphas != "":
		return 4
	}
	return 3
}
