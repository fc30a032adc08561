// Package jpeg reads and writes Huffman-coded JPEG files, sequential and progressive, with libjpeg's arithmetic, so
// that pixels equal TensorFlow's. The standard library's codec has another cosine transform, cannot scale, and
// refuses the slightly damaged files that real data sets hold.
package jpeg

import (
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd/pixel"
)

// The markers, each of which follows a byte 0xff.
const (
	markerBaseline     = 0xc0
	markerExtended     = 0xc1
	markerProgressive  = 0xc2
	markerHuffman      = 0xc4
	markerRestart      = 0xd0 // The first of eight.
	markerStart        = 0xd8
	markerEnd          = 0xd9
	markerScan         = 0xda
	markerQuantization = 0xdb
	markerLineCount    = 0xdc
	markerInterval     = 0xdd
	markerJFIF         = 0xe0
	markerXMP          = 0xe1
	markerAdobe        = 0xee
	markerComment      = 0xfe
)

const maxSide = 65500

type block = pixel.Block

// component is one channel of a file.
type component struct {
	id byte
	// A unit of an interleaved scan holds across by down blocks.
	across, down int
	tableNumber  byte
	// steps is the quantization table, as it was at the component's first scan.
	steps *[64]uint16
	// blocks has a row every stride, and fills whole units.
	blocks []block
	stride int
}

// frame is the size and the channels of an image.
type frame struct {
	Height, Width int

	components         []component
	maxAcross, maxDown int
	progressive        bool
}

// Components returns the number of channels that are stored.
func (f *frame) Components() int { return len(f.components) }

// units returns how many units an interleaved scan has in a row and in a column.
func (f *frame) units() (across, down int) {
	return prim.DivideUp(f.Width, 8*f.maxAcross), prim.DivideUp(f.Height, 8*f.maxDown)
}

// extent returns how many of a component's blocks in a row and in a column hold a part of the image.
func (f *frame) extent(c *component) (across, down int) {
	return prim.DivideUp(f.Width*c.across, 8*f.maxAcross), prim.DivideUp(f.Height*c.down, 8*f.maxDown)
}

// File is a JPEG that has been read as far as its first scan.
type File struct {
	frame
	// rest follows the last segment that was read, and scanHeader is that segment if it starts a scan.
	rest, scanHeader string
	steps            [4]*[64]uint16
	// codes holds the Huffman tables as they are written, for DC and for AC.
	codes           [2][4]string
	restartInterval int
	jfif, adobe     bool
	adobeTransform  byte
}

var errCutShort = status.Invalidf("it is cut short")

func damaged(format string, args ...any) error {
	return status.Invalidf("it is damaged: "+format, args...)
}

// Open reads the headers of a file.
func Open(contents string) (*File, error) {
	rest, found := strings.CutPrefix(contents, "\xff\xd8")
	if !found {
		return nil, status.Invalidf("the data is not a JPEG image: it starts with %.16q", contents)
	}
	f := &File{rest: rest, codes: [2][4]string{
		{standardCodes[0][0], standardCodes[0][1]}, {standardCodes[1][0], standardCodes[1][1]},
	}}
	if err := f.nextScan(); err != nil {
		return nil, err
	}
	if f.scanHeader == "" || f.components == nil {
		return nil, damaged("it has no frame or no scan")
	}
	return f, nil
}

// nextMarker returns the first marker in data, or zero, and what follows it.
func nextMarker(data string) (marker byte, rest string) {
	for {
		_, data, _ = strings.Cut(data, "\xff")
		if data == "" {
			return 0, ""
		}
		if data[0] != 0 && data[0] != 0xff {
			return data[0], data[1:]
		}
	}
}

func isRestart(marker byte) bool { return marker&^7 == markerRestart }

func uint16At(data string, at int) int { return int(data[at])<<8 | int(data[at+1]) }

// nextScan reads segments up to the header of a scan, which is left empty at the end of the image.
func (f *File) nextScan() error {
	for f.scanHeader = ""; f.scanHeader == ""; {
		marker, rest := nextMarker(f.rest)
		f.rest = rest
		switch {
		case marker == markerEnd:
			return nil
		case isRestart(marker) || marker == 1:
			continue
		case len(rest) < 2 || uint16At(rest, 0) > len(rest):
			return errCutShort
		}
		length := max(uint16At(rest, 0), 2)
		f.rest = rest[length:]
		if err := f.readSegment(marker, rest[2:length]); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) readSegment(marker byte, data string) error {
	switch {
	case marker == markerBaseline || marker == markerExtended || marker == markerProgressive:
		f.progressive = marker == markerProgressive
		return f.readFrame(data)
	case marker == markerHuffman:
		return f.readCodes(data)
	case marker == markerQuantization:
		return f.readSteps(data)
	case marker == markerScan && data != "":
		f.scanHeader = data
	case marker == markerInterval && len(data) == 2:
		f.restartInterval = uint16At(data, 0)
	case marker == markerJFIF:
		f.jfif = f.jfif || len(data) >= 14 && strings.HasPrefix(data, "JFIF\x00")
	case marker == markerAdobe && len(data) >= 12 && strings.HasPrefix(data, "Adobe"):
		f.adobe, f.adobeTransform = true, data[11]
	case marker == 0xc9 || marker == 0xca:
		return status.Unimplementedf("it uses arithmetic coding, and only Huffman coding is implemented")
	case marker&^15 != markerJFIF && marker != markerComment && marker != markerLineCount && marker != 0xcc:
		return damaged("it has an unexpected marker %#x, with %d bytes", marker, len(data))
	}
	return nil
}

func (f *File) readFrame(data string) error {
	if f.components != nil || len(data) < 9 || len(data) != 6+3*int(data[5]) {
		return damaged("its frame header is malformed or repeated")
	}
	f.Height, f.Width = uint16At(data, 1), uint16At(data, 3)
	if data[0] != 8 || min(f.Height, f.Width) == 0 || max(f.Height, f.Width) > maxSide {
		return status.Invalidf("it must have 8 bits a sample and from 1 to %d pixels a side, got %d bits and %d by %d",
			maxSide, data[0], f.Height, f.Width)
	}
	for data = data[6:]; data != ""; data = data[3:] {
		c := component{id: data[0], across: int(data[1] >> 4), down: int(data[1] & 15), tableNumber: data[2]}
		if min(c.across, c.down) < 1 || max(c.across, c.down) > 4 || int(c.tableNumber) >= len(f.steps) {
			return damaged("a component has the sampling factors %d by %d and table %d", c.across, c.down, c.tableNumber)
		}
		f.components, f.maxAcross, f.maxDown = append(f.components, c), max(f.maxAcross, c.across), max(f.maxDown, c.down)
	}
	return nil
}

func (f *File) readCodes(data string) error {
	for len(data) > maxCodeBits {
		class, number, end := int(data[0]>>4), int(data[0]&15), 1+maxCodeBits
		for _, count := range []byte(data[1:end]) {
			end += int(count)
		}
		if class >= len(f.codes) || number >= len(f.codes[0]) || end > min(len(data), 1+maxCodeBits+256) {
			break
		}
		f.codes[class][number], data = data[1:end], data[end:]
	}
	if data != "" {
		return damaged("a Huffman table is malformed")
	}
	return nil
}

func (f *File) readSteps(data string) error {
	for data != "" {
		size, number, steps := 1+min(int(data[0]>>4), 1), int(data[0]&15), new([64]uint16)
		if data = data[1:]; number >= len(f.steps) || len(data) < len(steps)*size {
			return damaged("a quantization table is malformed")
		}
		for _, at := range pixel.Zigzag[:len(steps)] {
			for _, part := range []byte(data[:size]) {
				steps[at] = steps[at]<<8 | uint16(part)
			}
			data = data[size:]
		}
		f.steps[number] = steps
	}
	return nil
}
