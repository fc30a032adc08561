package jpeg

import (
	"math"

	"libtfgo/internal/garbage"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd/pixel"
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
	}
	e.quantize(team, pixels.Bytes())
	e.writeHeaders(settings)
	if e.progressive {
		e.writeScan(team, members, 0, 0)
		for i := range members {
			e.writeScan(team, members[i:i+1], 1, 63)
		}
	} else {
		e.writeScan(team, members, 0, 63)
	}
	garbage.Expect(len(e.file))
	return string(append(e.file, 0xff, markerEnd))
}

func stepsFor(table, quality int) *[64]uint16 {
	steps, percent := new([64]uint16), 200-2*quality
	if quality < 50 {
		percent = 5000 / max(quality, 1)
	}
	for k, step := range standardSteps[table] {
		steps[pixel.Zigzag[k]] = uint16(min(max((int(step)*percent+50)/100, 1), 0xff))
	}
	return steps
}

type encoder struct {
	frame
	file []byte
}

// split fills a row of each plane from row y of the pixels. Beyond the image, its edge is repeated.
func (e *encoder) split(rows [][]byte, pixels []byte, y int) {
	length := e.Width * len(rows)
	src := pixels[min(y, e.Height-1)*length:][:length]
	if len(rows) == 1 {
		copy(rows[0], src)
	} else {
		pixel.ToYCbCr(rows[0], rows[1], rows[2], src)
	}
	for _, row := range rows {
		for x := e.Width; x < len(row); x++ {
			row[x] = row[x-1]
		}
	}
}

// quantize fills the blocks, a row of units at a time.
func (e *encoder) quantize(team parallel.Team, pixels []byte) {
	unitsAcross, unitsDown := e.units()
	width, height := 8*e.maxAcross*unitsAcross, 8*e.maxDown
	transforms := slicex.Map(e.components, func(c component) *pixel.Forward { return pixel.NewForward(c.steps) })
	team.For(unitsDown, parallel.Grain(4*width*height), func(start, end int) {
		// The plane after those of the components is for halved ones.
		planes, rows := buffer.NewScratch[byte]((e.Components()+1)*height*width), make([][]byte, e.Components())
		defer planes.Free()
		rowOf := func(index, y int) []byte { return planes.Data[(index*height+y)*width:] }
		for unit := start; unit < end; unit++ {
			for y := range height {
				for i := range rows {
					rows[i] = rowOf(i, y)[:width]
				}
				e.split(rows, pixels, unit*height+y)
			}
			for i, c := range e.components {
				samples := rowOf(i, 0)
				if c.down < e.maxDown {
					lastPair := (e.Height - 1 - unit*height) &^ 1
					samples = rowOf(len(rows), 0)
					for y := range 8 {
						top := min(2*y, lastPair)
						pixel.Halve(samples[y*width:][:width/2], rowOf(i, top), rowOf(i, top+1))
					}
				}
				for y := range c.down {
					transforms[i].Run(c.blocks[(unit*c.down+y)*c.stride:][:c.stride], samples[8*y*width:], width)
				}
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
		for _, at := range pixel.Zigzag[:len(c.steps)] {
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
