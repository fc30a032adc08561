package jpeg

import (
	"math"
	"math/bits"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Settings says how to write a file.
type Settings struct {
	// Quality is from 0 to 100.
	Quality int
	// FullChroma keeps the colours at full size, in place of halving them both ways.
	FullChroma bool
	// Progressive puts the mean of each block first.
	Progressive bool
	// The densities are pixels to the inch, unless PerCentimetre is set.
	XDensity, YDensity int
	PerCentimetre      bool
	// XMP is metadata to embed.
	XMP string
}

const (
	xmpNamespace = "http://ns.adobe.com/xap/1.0/\x00"
	maxXMP       = math.MaxUint16 - 2 - len(xmpNamespace)
	// encodingWork is the memory that encoding may take, in multiples of the image's.
	encodingWork = 8
)

// Encode returns the file for a uint8 image of 1 or 3 channels. It throws.
func Encode(team parallel.Team, pixels *tensor.Tensor, settings Settings) string {
	e := encoder{frame: frame{
		Height: pixels.Dim(0), Width: pixels.Dim(1), maxAcross: 1, maxDown: 1, progressive: settings.Progressive,
	}}
	switch {
	case pixels.Count() == 0 || max(e.Height, e.Width) > maxSide:
		status.Refusef("a JPEG must have from 1 to %d pixels a side, got shape %v", maxSide, pixels.Shape())
	case settings.Quality < 0 || settings.Quality > 100:
		status.Refusef("quality must be from 0 to 100, got %d", settings.Quality)
	case len(settings.XMP) > maxXMP:
		status.Refusef("xmp_metadata has %d bytes, and the limit is %d", len(settings.XMP), maxXMP)
	}
	status.Check(buffer.Check(pixels.Count(), encodingWork))
	for i := range pixels.Dim(2) {
		table := min(i, 1)
		e.components = append(e.components, component{
			id: byte(i + 1), across: 1, down: 1, tableNumber: byte(table), steps: stepsFor(table, settings.Quality),
		})
	}
	if e.Components() > 1 && !settings.FullChroma {
		e.components[0].across, e.components[0].down, e.maxAcross, e.maxDown = 2, 2, 2, 2
	}
	defer e.allocate().Free()
	members := make([]member, e.Components())
	for i := range members {
		members[i].component = &e.components[i]
		e.quantize(team, i, pixels.Bytes())
	}
	e.writeHeaders(settings)
	if e.progressive {
		e.writeScan(team, members, 0, 0)
		for i := range members {
			e.writeScan(team, members[i:i+1], 1, 63)
		}
	} else {
		e.writeScan(team, members, 0, 63)
	}
	return string(append(e.file, 0xff, markerEnd))
}

func stepsFor(table, quality int) *[64]uint16 {
	steps, percent := new([64]uint16), 200-2*quality
	if quality < 50 {
		percent = 5000 / max(quality, 1)
	}
	for k, step := range standardSteps[table] {
		steps[zigzag[k]] = uint16(min(max((int(step)*percent+50)/100, 1), 0xff))
	}
	return steps
}

type encoder struct {
	frame
	file []byte
	// The low count bits of pending have not been written.
	pending uint64
	count   int
}

// levels fills dst with row y of one component at full size, centred on zero. Beyond the image, its edge is repeated.
func (e *encoder) levels(dst []int16, pixels []byte, index, y int) {
	channels, weights := e.Components(), fromRGB[index]
	row := pixels[min(y, e.Height-1)*e.Width*channels:]
	if channels == 1 {
		for x, level := range row[:e.Width] {
			dst[x] = int16(level) - 128
		}
	} else {
		for x := range dst[:e.Width] {
			pixel := (*[3]byte)(row[3*x:])
			dst[x] = int16(mix(&weights, pixel[0], pixel[1], pixel[2])) - 128
		}
	}
	for x := e.Width; x < len(dst); x++ {
		dst[x] = dst[x-1]
	}
}

// quantize fills the blocks of one component.
func (e *encoder) quantize(team parallel.Team, index int, pixels []byte) {
	c := &e.components[index]
	across, down := e.extent(c)
	covers, reciprocals := e.maxAcross/c.across, reciprocalsOf(c.steps)
	team.For(down, parallel.Grain(2048*across), func(start, end int) {
		levels, below := make([]int16, 8*across*covers), make([]int16, 8*across*covers)
		for row := start; row < end; row++ {
			blocks := c.blocks[row*c.stride:][:across]
			for y := 8 * row; y < 8*row+8; y++ {
				top := min(y*covers, (e.Height-1)/covers*covers)
				e.levels(levels, pixels, index, top)
				if covers > 1 {
					e.levels(below, pixels, index, top+1)
					for x := range 8 * across { // The rounding alternates, so that it has no bias.
						levels[x] = (levels[2*x] + levels[2*x+1] + below[2*x] + below[2*x+1] + 1 + int16(x&1)) >> 2
					}
				}
				for i := range blocks {
					*(*[8]int16)(blocks[i][y%8*8:]) = [8]int16(levels[8*i:])
				}
			}
			for i := range blocks {
				forward(&blocks[i], reciprocals)
			}
		}
	})
}

func (e *encoder) writeSegment(marker byte, data []byte) {
	e.file = append(appendUint16(append(e.file, 0xff, marker), 2+len(data)), data...)
}

func appendUint16(data []byte, values ...int) []byte {
	for _, value := range values {
		data = append(data, byte(value>>8), byte(value))
	}
	return data
}

func (e *encoder) writeHeaders(settings Settings) {
	jfif, marker := []byte("JFIF\x00\x01\x01\x01"), byte(markerBaseline)
	if settings.PerCentimetre {
		jfif[len(jfif)-1] = 2
	}
	if e.progressive {
		marker = markerProgressive
	}
	e.file = append(e.file, 0xff, markerStart)
	e.writeSegment(markerJFIF, appendUint16(jfif, settings.XDensity, settings.YDensity, 0))
	if settings.XMP != "" {
		e.writeSegment(markerXMP, []byte(xmpNamespace+settings.XMP))
	}
	tables := e.components[:min(e.Components(), 2)]
	for _, c := range tables {
		data := []byte{c.tableNumber}
		for _, at := range zigzag[:len(c.steps)] {
			data = append(data, byte(c.steps[at]))
		}
		e.writeSegment(markerQuantization, data)
	}
	header := append(appendUint16([]byte{8}, e.Height, e.Width), byte(e.Components()))
	for _, c := range e.components {
		header = append(header, c.id, byte(c.across<<4|c.down), c.tableNumber)
	}
	e.writeSegment(marker, header)
	for _, c := range tables {
		for class, codes := range standardCodes {
			e.writeSegment(markerHuffman, append([]byte{byte(class<<4) | c.tableNumber}, codes[c.tableNumber]...))
		}
	}
}

// codebook holds the code of each symbol.
type codebook [256]struct{ code, length uint16 }

// writeScan writes the coefficients from first to last.
func (e *encoder) writeScan(team parallel.Team, members []member, first, last int) {
	var books [2][2]codebook
	for class := range books {
		for table := range books[class] {
			eachCode(standardCodes[class][table], func(symbol byte, code, length int) {
				books[class][table][symbol].code, books[class][table][symbol].length = uint16(code), uint16(length)
			})
		}
	}
	header := []byte{byte(len(members))}
	for _, m := range members {
		header = append(header, m.id, m.tableNumber*0x11)
	}
	e.writeSegment(markerScan, append(header, byte(first), byte(last), 0))
	status.Check(e.eachUnit(members, team.Cancel, func(x, y int) {
		eachBlock(members, x, y, func(m *member, column, row int) {
			b := &m.blocks[row*m.stride+column]
			if 8*column*e.maxAcross >= e.Width*m.across || 8*row*e.maxDown >= e.Height*m.down {
				b[0] = int16(m.level) // The block lies outside the image, and repeating the level takes the fewest bits.
			}
			if first == 0 {
				e.writeNumber(&books[0][m.tableNumber], 0, int(b[0])-m.level)
				m.level = int(b[0])
			}
			e.writeAC(&books[1][m.tableNumber], b, zigzag[1:last+1])
		})
	}))
	e.writeBits(1<<(-e.count&7)-1, -e.count&7)
	e.flush()
}

func (e *encoder) writeAC(book *codebook, b *block, order []byte) {
	var present uint64 // A bit for each coefficient that is not zero. A branch on each would often be mispredicted.
	for k, at := range order {
		present |= uint64(min(uint16(b[at&63]), 1)) << (k & 63)
	}
	for ; present != 0; present >>= 1 {
		zeros := bits.TrailingZeros64(present)
		for range zeros / 16 {
			e.writeNumber(book, 15, 0)
		}
		e.writeNumber(book, zeros%16, int(b[order[zeros]&63]))
		present, order = present>>zeros, order[zeros+1:]
	}
	if len(order) > 0 {
		e.writeNumber(book, 0, 0)
	}
}

func (e *encoder) writeNumber(book *codebook, zeros, value int) {
	size := bits.Len(uint(max(value, -value)))
	symbol := book[byte(zeros<<4|size)]
	e.writeBits(int(symbol.code)<<size|(value+value>>63)&(1<<size-1), int(symbol.length)+size)
}

func (e *encoder) writeBits(value, count int) {
	e.pending, e.count = e.pending<<count|uint64(value), e.count+count
	if e.count >= 32 {
		e.flush()
	}
}

// flush writes the whole bytes that are pending.
func (e *encoder) flush() {
	for ; e.count >= 8; e.count -= 8 {
		next := byte(e.pending >> (e.count - 8))
		e.file = append(e.file, next)
		if next == 0xff {
			e.file = append(e.file, 0)
		}
	}
}
