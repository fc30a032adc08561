package factor

// Invert sets x to the inverse of the matrix that lu was made from.
func (w *Work[T]) Invert(lu Pivoted[T], x Matrix[T]) {
	s := w.newStrips(x, w.evenWidth(x, solvedCols/2))
	w.eachAlone(s.count(), func(own *Work[T], index int) {
		// A strip of the identity has zeros above its ones, and so does what L makes of it.
		first := index * s.width
		strip := s.at(index).setIdentityColumns(first)
		own.solveTriangular(lu.From(first, first), UnitLower, strip.From(first, 0))
		own.solveTriangular(lu.Matrix, Upper, strip)
	})
	w.eachRow(x, func(i int, row []T) {
		for index := range s.count() {
			places := lu.Order[index*s.width:]
			for j, value := range s.at(index).Row(i) {
				row[places[j]] = value
			}
		}
	})
}
