package prim

import "libtfgo/runtime/compute/simd"

// aimAtLines points a mix at the lines of the input under a strip, from a column on.
func (w *winograd) aimAtLines(m *simd.Mix, t tileStrip, column int) {
	height := &w.Axes[1]
	for i := range w.side {
		m.In[i] = simd.Address(w.zeros)
		if y := height.Start(t.y + i); y >= 0 && y < height.In {
			m.In[i] = addressIn(w.In, ((t.image*height.In+y)*w.Axes[2].In+column)*w.Channels)
		}
	}
}

// addEpilogue has a mix finish the outputs of some channels.
func (w *winograd) addEpilogue(m *simd.Mix, channel, channels int) {
	m.Shifts, m.Scales, m.Bias = w.channelsFrom(channel)
	m.Length, m.Clamped, m.Min, m.Max = channels, w.Clamp, w.Min, w.Max
	m.Adds, m.AddendOffset = w.Residual != nil, simd.Address(w.Residual)-simd.Address(w.Out)
}

// transformLineInputs is transformInputs for tiles of one column.
func (w *winograd) transformLineInputs(s *winogradSeat, t tileStrip) {
	s.mix = simd.Mix{
		Count: 1, Length: t.count * w.Channels,
		Out: addressIn(s.points, t.index*w.Channels), OutStride: uintptr(4 * w.inPlane),
	}
	w.aimAtLines(&s.mix, t, t.x)
	w.fromImage(&s.mix)
}

// transformLineProducts is transformProducts for tiles of one column.
func (w *winograd) transformLineProducts(s *winogradSeat, t tileStrip, channel, channels int) {
	height, line, m := w.Axes[1].Out, w.Axes[2].Out*w.OutChannels, &s.mix
	offset := (t.image*height+t.y)*line + t.x*w.OutChannels + channel
	*m = simd.Mix{Count: t.count, Outputs: min(w.tile, height-t.y), Out: addressIn(w.Out, offset)}
	setMixRows(m, addressIn(s.products, t.index*channels), w.productPlane, channels, line, w.OutChannels)
	w.addEpilogue(m, channel, channels)
	w.fromProducts(m)
}

// transformInputs goes down the columns of the strip first, as neighbouring tiles share some.
func (w *winograd) transformInputs(s *winogradSeat, t tileStrip) {
	width, channels, m := &w.Axes[2], w.Channels, &s.mix
	left, columns := width.Start(t.x), t.count*w.tile+2
	first := min(max(-left, 0), columns)
	end := max(min(width.In-left, columns), first)
	*m = simd.Mix{
		Count: 1, Length: (end - first) * channels,
		Out: addressIn(s.lines, first*channels), OutStride: uintptr(4 * w.lineStride),
	}
	w.aimAtLines(m, t, left+first)
	for i := range w.side {
		line := s.lines[i*w.lineStride:]
		clear(line[:first*channels])
		clear(line[end*channels : columns*channels])
	}
	w.fromImage(m)
	m.Count, m.Length = t.count, channels
	for i := range w.side {
		setMixRows(m, addressIn(s.lines, i*w.lineStride), channels, w.tile*channels, w.inPlane, channels)
		m.Out = addressIn(s.points, i*w.side*w.inPlane+t.index*channels)
		w.fromImage(m)
	}
}

func (w *winograd) transformProducts(s *winogradSeat, t tileStrip, channel, channels int) {
	height, width, m, start := w.Axes[1].Out, w.Axes[2].Out, &s.mix, addressIn(s.products, t.index*channels)
	rows, pixels := min(w.tile, height-t.y), min(t.count*w.tile, width-t.x)
	*m = simd.Mix{Count: w.side, Length: t.count * channels, Outputs: rows, Out: start}
	setMixRows(m, start, w.side*w.productPlane, w.productPlane, w.side*w.productPlane, w.productPlane)
	w.fromProducts(m)
	w.addEpilogue(m, channel, channels)
	for i := range rows {
		offset := ((t.image*height+t.y+i)*width+t.x)*w.OutChannels + channel
		finish := func(first, count, outputs int) {
			m.Count, m.Outputs, m.Out = count, outputs, addressIn(w.Out, offset+first*w.tile*w.OutChannels)
			if count > 0 && outputs > 0 {
				from := addressIn(s.products, i*w.side*w.productPlane+(t.index+first)*channels)
				setMixRows(m, from, w.productPlane, channels, w.OutChannels, w.tile*w.OutChannels)
				w.fromProducts(m)
			}
		}
		finish(0, pixels/w.tile, w.tile)
		finish(pixels/w.tile, 1, pixels%w.tile)
	}
}

// announceStrip passes some channels of a finished strip to Then.
func (w *winograd) announceStrip(t tileStrip, channel, channels int) {
	height, width := w.Axes[1].Out, w.Axes[2].Out
	rows, pixels := min(w.tile, height-t.y), min(t.count*w.tileWidth, width-t.x)
	if pixels == width {
		rows, pixels = 1, rows*pixels
	}
	for i := range rows {
		offset := ((t.image*height+t.y+i)*width+t.x)*w.OutChannels + channel
		w.announce(Matrix[float32]{w.Out, pixels, channels, w.OutChannels, 1}, offset)
	}
}
