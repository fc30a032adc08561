package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash"
	"hash/adler32"

	"libtfgo/internal/inflate"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd/pixel"
)

// maxDeflateRatio is the most bytes that one byte of compressed data can stand for.
const maxDeflateRatio = 1032

// pngGrid picks a pixel every across and down, from left and top on.
type pngGrid struct{ left, top, across, down int }

var (
	wholeGrid       = []pngGrid{{0, 0, 1, 1}}
	interlacedGrids = []pngGrid{
		{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2},
	}
)

// pngPass is the pixels of one grid.
type pngPass struct {
	pngGrid
	width, height, rowBytes int
	rows                    []byte
}

func (p *pngPass) row(y int) []byte { return p.rows[y*p.rowBytes:][:p.rowBytes] }

// passes returns those that have pixels, without their rows, and the bytes and the number of all their rows.
func (h *pngFile) passes() (passes []pngPass, size, rows int) {
	grids := wholeGrid
	if h.interlaced {
		grids = interlacedGrids
	}
	for _, g := range grids {
		p := pngPass{pngGrid: g, width: (h.width - g.left + g.across - 1) / g.across}
		p.height, p.rowBytes = (h.height-g.top+g.down-1)/g.down, (p.width*h.samples()*h.depth+7)/8
		if p.width > 0 && p.height > 0 {
			passes, size, rows = append(passes, p), size+p.height*p.rowBytes, rows+p.height
		}
	}
	return passes, size, rows
}

func (d *decoding) png() {
	file := readPNGHeader(d.contents)
	leastBytesPerPixel := float64(file.depth*file.samples()) / 8 / maxDeflateRatio
	d.admit(file.height, file.width, leastBytesPerPixel, max(file.depth/4, 2)*file.samples())
	file.readChunks(d.contents)
	dtype, paint := tensor.Uint8, paintPNG[uint8]
	if d.Wide {
		dtype, paint = tensor.Uint16, paintPNG[uint16]
	}
	out := d.allocate(dtype, 1, file.height, file.width, cmp.Or(d.Channels, file.channels()))
	passes, size, rows := file.passes()
	memory := out.Bytes()
	needsPaint := d.Wide || file.depth != 8 || file.interlaced || file.colorType&pngPalette != 0 ||
		out.Dim(3) != file.samples()
	if needsPaint {
		scratch := buffer.NewScratch[byte](size)
		defer scratch.Free()
		memory = scratch.Data
	}
	for i := range passes {
		p := &passes[i]
		p.rows, memory = memory[:p.height*p.rowBytes], memory[p.height*p.rowBytes:]
	}
	d.expand(file, passes, size+rows)
	if needsPaint {
		paint(d.team, out, file, passes)
	}
}

// expand fills the rows of the passes from size bytes. While one thread inflates a band, another unfilters the last.
func (d *decoding) expand(file *pngFile, passes []pngPass, size int) {
	const bandBytes = 64 << 10
	filtered := buffer.NewScratch[byte](size + 1 + inflate.Slack)
	defer filtered.Free()
	joined := buffer.NewScratch[byte](len(d.contents) + inflate.Padding)
	defer joined.Free()
	stream := openZlib(joined.Data[:0], file.compressed)
	u := unfilterer{passes: passes, step: max(file.depth*file.samples()/8, 1), sum: adler32.New()}
	reach := func(goal int) {
		for stream.Size < goal && !stream.Done {
			status.Check(d.team.Cancel.Err())
			d.checkDecoded(stream.Step(filtered.Data, goal))
		}
	}
	reach(min(bandBytes, size))
	for stream.Size < size && !stream.Done {
		ready := filtered.Data[:stream.Size]
		d.team.Tasks(2, func(_, task int) {
			if task == 0 {
				reach(min(len(ready)+bandBytes, size))
			} else {
				u.advance(ready)
			}
		})
	}
	if stream.Size < size {
		status.Refusef("it is damaged: its rows need %d bytes, and it has %d", size, stream.Size)
	}
	u.advance(filtered.Data[:size])
	reach(size + 1)
	// Like libpng, this ignores data beyond the last row.
	if stream.Size == size && !bytes.HasPrefix(stream.Rest(), u.sum.Sum(nil)) {
		status.Refusef("it is damaged: its pixels have a wrong checksum")
	}
}

// openZlib joins the parts of a stream in room, which also holds the padding.
func openZlib(room []byte, parts []string) *inflate.Stream {
	const deflate, hasDictionary = 8, 0x20
	for _, part := range parts {
		room = append(room, part...)
	}
	if len(room) < 2 || room[0]&0x8f != deflate || room[1]&hasDictionary != 0 || binary.BigEndian.Uint16(room)%31 != 0 {
		status.Refusef("it is damaged: its pixels are missing, or are not in zlib's format")
	}
	return inflate.New(append(room[2:], make([]byte, inflate.Padding)...))
}

// unfilterer fills the rows of passes in order.
type unfilterer struct {
	// The next row is row y of the first pass, and its filter is byte number done.
	passes  []pngPass
	y, done int
	// step is the bytes of a pixel, and at least 1.
	step int
	sum  hash.Hash32
}

// advance takes the whole rows that filtered has beyond those of the last call.
func (u *unfilterer) advance(filtered []byte) {
	start := u.done
	for len(u.passes) > 0 && u.done+u.passes[0].rowBytes < len(filtered) {
		pass, filter := &u.passes[0], pixel.Filter(filtered[u.done])
		if filter >= pixel.NumFilters {
			status.Refusef("it is damaged: a row has the unknown filter %d", filter)
		}
		var above []byte
		if u.y > 0 {
			above = pass.row(u.y - 1)
		} else {
			above = buffer.Make[byte](pass.rowBytes)
		}
		pixel.Unfilter(filter, pass.row(u.y), filtered[u.done+1:], above, u.step)
		u.y, u.done = u.y+1, u.done+1+pass.rowBytes
		if u.y == pass.height {
			u.passes, u.y = u.passes[1:], 0
		}
	}
	u.sum.Write(filtered[start:u.done])
}
