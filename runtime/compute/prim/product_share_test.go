package prim

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/parallel"
)

func cutFor(threads, rows, depth, cols int) *multiplier[float32] {
	m := newMultiplier(Product[float32]{
		C: Matrix[float32]{Rows: rows, Cols: cols}, A: Matrix[float32]{nil, rows, depth, depth, 1},
	})
	m.Packed, m.panelWidth = new(Packed[float32]), panelWidth(m.dense, cols)
	m.chooseBlocks(1, threads)
	return m
}

func TestBlocksCoverTheResultOnceForAnyThreads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := func(name string, most int) int { return rapid.IntRange(1, most).Draw(t, name) }
		m := cutFor(size("threads", 128), size("rows", 700), size("depth", 5000), size("cols", 700))
		covered := make([]int, m.C.Rows*m.C.Cols)
		for task := range m.blocks.count() {
			b := m.blockOf(task)
			if b.rows <= 0 || b.cols <= 0 {
				t.Fatalf("block %d of %+v is empty", task, m.blocks)
			}
			for i := range b.rows * b.cols {
				covered[(b.row+i/b.cols)*m.C.Cols+b.col+i%b.cols]++
			}
		}
		if slices.Min(covered) != 1 || slices.Max(covered) != 1 {
			t.Fatalf("the blocks %+v cover elements %d to %d times", m.blocks, slices.Min(covered), slices.Max(covered))
		}
	})
}

func TestThreadsShareRowsOnlyWhereTheyHaveFew(t *testing.T) {
	for _, c := range []struct {
		rows int
		want grid
	}{{1536, grid{16, 1}}, {1, grid{1, 16}}} {
		if got := cutFor(16, c.rows, 512, 2048).shareOut(16); got != c.want {
			t.Errorf("%d rows are shared as %+v, want %+v", c.rows, got, c.want)
		}
	}
}

func TestWinogradGivesTheSameOnAnyThreads(t *testing.T) {
	for _, channels := range []int{16, 48, 80, 128} {
		axis := Axis{In: 13, Taps: 3, Stride: 1, Dilation: 1}.Padded(0, 0, true)
		window := Window{Batch: 1, Axes: [3]Axis{UnitAxis, axis, axis}, Channels: 16}
		c := Conv[float32]{ConvShape: ConvShape{Window: window, OutChannels: channels, Groups: 1}}
		c.In, c.Filter = make([]float32, c.InPixels()*c.Channels), make([]float32, c.depth()*channels)
		for _, values := range [][]float32{c.In, c.Filter} {
			for i := range values {
				values[i] = float32(i * i % 11)
			}
		}
		c.Out = make([]float32, c.OutPixels()*channels)
		c.Run(parallel.Team{})
		want := slices.Clone(c.Out)
		filter := WinogradFilter{tile: 2, tileWidth: 2}
		filter.transform(parallel.Team{}, &c.ConvShape, c.Filter)
		for _, threads := range []int{1, 3, 16, 64} {
			clear(c.Out)
			newWinograd(parallel.Team{}, threads, &c, &filter).run()
			if !slices.Equal(c.Out, want) {
				t.Errorf("%d channels differ when they are cut for %d threads", channels, threads)
			}
		}
		filter.Free()
	}
}
