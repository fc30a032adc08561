package factor

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
)

// A large matrix is factored in strips of columns. One thread takes a strip, applies to it each strip to its left as
// soon as that is ready, and then factors it. So only finished strips pass between cores, and no thread waits while
// another does the part that cannot be shared.

// minStripped is the fewest columns that repay copying them to strips.
const minStripped = 96

// stripWidth returns how many of so many columns form a strip. Wide ones are for matrices that leave the cache.
func stripWidth(cols int) int {
	const strips, widest = 16, 128
	return min(max(cols/strips/groupSize, 1)*groupSize, widest)
}

// strips are copies of the columns of a matrix, each with its rows together.
type strips[T Scalar] struct {
	whole Matrix[T]
	width int
	room  []T
}

func (w *Work[T]) newStrips(whole Matrix[T], width int) strips[T] {
	return strips[T]{whole, width, w.NewMatrix(whole.Rows, whole.Cols).Data}
}

func (s strips[T]) count() int { return prim.DivideUp(s.whole.Cols, s.width) }

// place returns the columns of the matrix that a strip stands for.
func (s strips[T]) place(index int) Matrix[T] {
	first := index * s.width
	return s.whole.Block(0, first, s.whole.Rows, min(s.width, s.whole.Cols-first))
}

// at returns a strip, which starts with arbitrary values.
func (s strips[T]) at(index int) Matrix[T] {
	first := index * s.width
	return MatrixOf(s.room[first*s.whole.Rows:], s.whole.Rows, min(s.width, s.whole.Cols-first))
}

// gatherRows copies the strips to m. Threads share out the rows, so that none writes next to another.
func (s strips[T]) gatherRows(team parallel.Team, m Matrix[T]) {
	team.For(m.Rows, parallel.Grain(m.Cols), func(start, end int) {
		for index := range s.count() {
			strip := s.at(index)
			m.Block(start, index*s.width, end-start, strip.Cols).Set(strip.From(start, 0))
		}
	})
}

// eachAlone is parallel.Team.Tasks, with a Work of one thread for each task.
func (w *Work[T]) eachAlone(count int, body func(own *Work[T], index int)) {
	w.team.Tasks(count, func(_, index int) {
		Each(w.team.Serial(), 1, 1, func(own *Work[T], _ int) { body(own, index) })
	})
}

// inOrder is the same for parallel.Team.InOrder.
func (w *Work[T]) inOrder(count int, body func(own *Work[T], index int, await func(index int))) {
	w.team.InOrder(count, func(index int, await func(int)) {
		Each(w.team.Serial(), 1, 1, func(own *Work[T], _ int) { body(own, index, await) })
	})
}

// evenWidth returns a width, of at most about the given one, with which each thread gets as many strips of b.
func (w *Work[T]) evenWidth(b Matrix[T], widest int) int {
	count := prim.DivideUp(b.Cols, widest*w.team.Size()) * w.team.Size()
	return max(prim.DivideUp(b.Cols, count*shortVector), 2) * shortVector
}

// eachStrip shares out the columns of b. Body gets a copy of a strip, since cores that write to the same rows slow each
// other down, and the number of its first column.
func (w *Work[T]) eachStrip(b Matrix[T], widest int, body func(own *Work[T], strip Matrix[T], first int)) {
	s := strips[T]{whole: b, width: w.evenWidth(b, widest)}
	w.eachAlone(s.count(), func(own *Work[T], index int) {
		strip := own.Clone(s.place(index))
		body(own, strip, index*s.width)
		s.place(index).Set(strip)
	})
}
