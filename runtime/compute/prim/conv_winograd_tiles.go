package prim

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

var (
	// maxBlockTiles and maxGroupChannels keep the products of a task in the second cache.
	maxBlockTiles    = 5 * simd.TileRows
	maxGroupChannels = 64
	// stripBytes of the input are transformed in one dimension and then the other, while they are in the first cache.
	stripBytes = 20 << 10
)

// winograd runs one convolution with an upright window. The output is cut into tiles. The inputs under a tile are
// transformed to points, each point has a matrix product over the channels, and the products are transformed to the
// outputs. A task is a group of output channels of a block of tiles.
type winograd struct {
	Conv[float32]
	team parallel.Team
	// A tile has tile by tileWidth outputs, and side rows of points.
	tile, tileWidth, side, points int
	// down and across count the rows and columns of tiles in an image, and all counts the tiles in the batch.
	down, across, all int
	blocks, groups    int
	// A strip is up to stripTiles neighbours in a row.
	groupChannels, panelWidth, stripTiles int
	// The strides between the lines of a strip, and between the points of the inputs and of the products.
	lineStride, inPlane, productPlane int

	fromImage, fromProducts func(*simd.Mix)
	zeros                   []float32
}

// winogradSeat is the memory with which one thread works on a block.
type winogradSeat struct {
	*workspace[float32]
	lines, points, products []float32
}

func newWinograd(team parallel.Team, threads int, c *Conv[float32], filter *WinogradFilter) *winograd {
	w := &winograd{Conv: *c, team: team, tile: filter.tile, tileWidth: filter.tileWidth}
	side, across := filter.sides()
	w.side, w.points = side, side*across
	w.Packed, w.panelWidth = filter.points, filter.points.panelWidth
	w.fromImage, w.fromProducts = simd.Mixer(simd.FromImage, w.tile), simd.Mixer(simd.FromProducts, w.tile)
	w.down, w.across = DivideUp(c.Axes[1].Out, w.tile), DivideUp(c.Axes[2].Out, w.tileWidth)
	w.all = c.Batch * w.down * w.across
	w.chooseTasks(threads)
	w.groups = DivideUp(c.OutChannels, w.groupChannels)
	w.stripTiles = max(stripBytes/(4*w.side*w.tileWidth*c.Channels), 1)
	tiles := DivideUp(w.all, w.blocks)
	w.lineStride = spread[float32]((w.stripTiles*w.tileWidth + 2) * c.Channels)
	w.inPlane, w.productPlane = spread[float32](tiles*c.Channels), spread[float32](tiles*w.groupChannels)
	return w
}

// chooseTasks sets the blocks and the groups with which the threads end soonest. Small blocks read the filter more
// often, and small groups transform the inputs more often. Costs are for one input channel at one point.
func (w *winograd) chooseTasks(threads int) {
	lanes, fewest, least := w.Packed.dense.Lanes, DivideUp(w.all, maxBlockTiles), 0
	for channels := max(maxGroupChannels/w.panelWidth, 1) * w.panelWidth; channels > 0; channels -= lanes {
		if channels%w.panelWidth != 0 && w.panelWidth%channels != 0 {
			continue
		}
		groups, width := DivideUp(w.OutChannels, channels), min(channels, w.OutChannels)+lanes/2
		for blocks := fewest; blocks <= min(fewest+threads-1, w.all); blocks++ {
			tiles, tasks := DivideUp(w.all, blocks), DivideUp(blocks*groups, threads)
			cost := tasks*(tiles+weightCost)*width + DivideUp(tasks, groups)*tiles*2*mixCost
			if least == 0 || cost < least {
				w.blocks, w.groupChannels, least = blocks, channels, cost
			}
		}
	}
}

func (w *winograd) run() {
	count := w.OutPixels() * w.OutChannels
	if len(w.Out) < count || w.Residual != nil && len(w.Residual) < count {
		panic("an image reaches beyond its slice")
	}
	w.checkChannels(w.OutChannels)
	zeros := buffer.NewScratch[float32](w.lineStride)
	defer zeros.Free()
	w.zeros = zeros.Data
	clear(w.zeros)
	// Neighbouring groups of a block share its transformed inputs, so a thread takes as many at once as balance allows.
	tasks := w.blocks * w.groups
	parts := min(tasks, w.team.Size()*DivideUp(w.blocks, w.team.Size()))
	w.team.Tasks(parts, func(_, part int) { w.runTasks(part*tasks/parts, (part+1)*tasks/parts) })
}

func (w *winograd) runTasks(start, end int) {
	lines, points := w.side*w.lineStride, w.points
	memory, space := buffer.NewScratch[float32](lines+points*(w.inPlane+w.productPlane)), borrowWorkspace[float32]()
	defer memory.Free()
	defer space.recycle()
	s := winogradSeat{space, memory.Data, memory.Data[lines:], memory.Data[lines+points*w.inPlane:]}
	productTiles := max(stripBytes/(4*points*w.groupChannels), 1)
	transformInputs, transformProducts := (*winograd).transformInputs, (*winograd).transformProducts
	if w.tileWidth == 1 {
		transformInputs, transformProducts = (*winograd).transformLineInputs, (*winograd).transformLineProducts
	}
	firstChannel := 0
	for task := start; task < end; task++ {
		block, channel := task/w.groups, task%w.groups*w.groupChannels
		first, last := w.all*block/w.blocks, w.all*(block+1)/w.blocks
		if task == start || channel == 0 {
			firstChannel = channel
			w.eachStrip(first, last, w.stripTiles, func(t tileStrip) { transformInputs(w, &s, t) })
		}
		channels := min(w.groupChannels, w.OutChannels-channel)
		w.multiply(&s, last-first, channel, channels)
		w.eachStrip(first, last, productTiles, func(t tileStrip) { transformProducts(w, &s, t, channel, channels) })
		// After the last group the runs are longest.
		if done := channel + channels; w.Then != nil && (done == w.OutChannels || task == end-1) {
			w.eachStrip(first, last, w.across, func(t tileStrip) { w.announceStrip(t, firstChannel, done-firstChannel) })
		}
	}
}

// tileStrip is a row of neighbouring tiles. Index is the position of its first tile in the block, and y and x are where
// that tile starts in the output image.
type tileStrip struct {
	index, count int
	image, y, x  int
}

// eachStrip visits the block of tiles from first to end.
func (w *winograd) eachStrip(first, end, limit int, visit func(tileStrip)) {
	for at := first; at < end; {
		row, col := at/w.across, at%w.across
		count := min(limit, w.across-col, end-at)
		visit(tileStrip{at - first, count, row / w.down, row % w.down * w.tile, col * w.tileWidth})
		at += count
	}
}

func (w *winograd) multiply(s *winogradSeat, rows, channel, channels int) {
	t, p, table, points := &s.tiles, w.Packed, aligned(&s.table, rows), w.points
	*t = simd.Tiles{Segments: 1, Depth: w.Channels, CStride: uintptr(4 * channels)}
	inPanel := channel % w.panelWidth // A group is some whole panels, or a part of one.
	for point := range points {
		status.Check(w.team.Cancel.Err())
		fillAddresses(table, addressIn(s.points, point*w.inPlane), 4*w.Channels)
		for col := 0; col < channels; col += w.panelWidth {
			t.Table = simd.Address(table)
			t.Columns = min(w.panelWidth, channels-col)
			t.C = addressIn(s.products, point*w.productPlane+col)
			t.B, t.BStride = p.locate(point, 0, channel-inPanel+col)
			t.B += uintptr(4 * inPanel)
			switch {
			case col+w.panelWidth < channels:
				p.lookAhead(t, point, 0, channel+col+w.panelWidth, w.Channels)
			case point+1 < points:
				p.lookAhead(t, point+1, 0, channel-inPanel, w.Channels)
				t.Ahead += uintptr(4 * inPanel)
			case w.groupChannels >= w.panelWidth:
				p.lookAhead(t, 0, 0, (channel+channels)%w.OutChannels, w.Channels)
			}
			multiplyRows(p.dense, t, rows)
		}
	}
}
