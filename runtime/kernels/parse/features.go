package parse

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// keyNames gives the names of some features in a run.
type keyNames func(*op.Shapes) []string

// namesFrom reads names from the attribute or the input of that name. An input is one vector or a list of scalars.
func namesFrom(a *op.Attrs, name string, listOfScalars bool) keyNames {
	if a.Has(name) {
		names := a.Strings(name)
		return func(*op.Shapes) []string { return names }
	}
	start, end := a.Inputs(name)
	if !listOfScalars {
		return func(s *op.Shapes) []string { return tensor.Data[string](s.In(start)) }
	}
	return func(s *op.Shapes) (names []string) {
		for i := start; i < end; i++ {
			names = append(names, op.Scalar[string](s, i))
		}
		return names
	}
}

// form is the features that are wanted in one form: sparse, dense or ragged.
type form struct {
	label  string
	names  keyNames
	dtypes []tensor.DType
	// at holds the first index of each list of outputs, all of which have a tensor for each feature.
	at []int
}

func newForm(a *op.Attrs, keysName, typesAttr string, listOfScalars bool, outputs ...string) form {
	if !a.Has(typesAttr) { // An old version of the op.
		return form{names: func(*op.Shapes) []string { return nil }}
	}
	f := form{label: keysName, names: namesFrom(a, keysName, listOfScalars), dtypes: a.Types(typesAttr)}
	for _, output := range outputs {
		start, end := a.Outputs(output)
		if end-start != len(f.dtypes) {
			status.Refusef("%s has %d types, and there are %d outputs %s", typesAttr, len(f.dtypes), end-start, output)
		}
		f.at = append(f.at, start)
	}
	return f
}

func (f *form) appendKeys(keys []key, s *op.Shapes) []key {
	names := f.names(s)
	if len(names) != len(f.dtypes) {
		status.Refusef("%s has %d keys for %d types", f.label, len(names), len(f.dtypes))
	}
	for i, name := range names {
		keys = append(keys, key{name, f.dtypes[i]})
	}
	return keys
}

// wanted is the features of one of an example's maps.
type wanted struct {
	sparse, dense, ragged form
	denseShapes           []tensor.Shape
}

// readWanted reads the attributes whose names start with prefix.
func readWanted(a *op.Attrs, prefix, denseTypesAttr string, listOfScalars bool, raggedSplits ...string) wanted {
	w := wanted{
		sparse: newForm(a, prefix+"sparse_keys", prefix+"sparse_types", listOfScalars,
			prefix+"sparse_indices", prefix+"sparse_values", prefix+"sparse_shapes"),
		dense: newForm(a, prefix+"dense_keys", denseTypesAttr, listOfScalars, prefix+"dense_values"),
		ragged: newForm(a, prefix+"ragged_keys", prefix+"ragged_value_types", false,
			append(raggedSplits, prefix+"ragged_values")...),
	}
	mayVary := prefix == "" // Only an Example's features may have a first dimension of any size.
	for _, shape := range a.Shapes(prefix + "dense_shapes") {
		row := shape.Dims
		if mayVary && varies(row) {
			row = row[1:]
		}
		if !shape.Ranked || !row.Known() {
			status.Refusef("%sdense_shapes has the shape %v, of which too little is known", prefix, shape)
		}
		status.Must(row.CheckedCount())
		w.denseShapes = append(w.denseShapes, shape.Dims)
	}
	if len(w.denseShapes) != len(w.dense.dtypes) {
		status.Refusef("%sdense_shapes has %d shapes for %d types", prefix, len(w.denseShapes), len(w.dense.dtypes))
	}
	return w
}

func varies(shape tensor.Shape) bool { return len(shape) > 0 && shape[0] == tensor.Unknown }

// keys lists the sparse, dense and ragged features, in that order.
func (w *wanted) keys(s *op.Shapes) []key {
	return w.ragged.appendKeys(w.dense.appendKeys(w.sparse.appendKeys(nil, s), s), s)
}

// setShapes gives the outputs' shapes for features that lie in a grid of the given shape.
func (w *wanted) setShapes(s *op.Shapes, grid tensor.Shape) {
	for i := range w.sparse.dtypes {
		s.Set(w.sparse.at[0]+i, tensor.Unknown, len(grid)+1)
		s.Set(w.sparse.at[1]+i, tensor.Unknown)
		s.Set(w.sparse.at[2]+i, len(grid)+1)
	}
	for i, shape := range w.denseShapes {
		s.Set(w.dense.at[0]+i, slices.Concat(grid, shape)...)
	}
	for i := range w.ragged.dtypes {
		for _, at := range w.ragged.at {
			s.Set(at+i, tensor.Unknown)
		}
	}
}

// features reads an Example's features, or a SequenceExample's context.
type features struct {
	wanted
	defaultsAt int
}

func readFeatures(a *op.Attrs, prefix string, listOfScalars bool) *features {
	defaultsAt, _ := a.Inputs(prefix + "dense_defaults")
	return &features{readWanted(a, prefix, "T"+prefix+"dense", listOfScalars, prefix+"ragged_row_splits"), defaultsAt}
}

func (f *features) checkDefaults(s *op.Shapes) {
	for i, shape := range f.denseShapes {
		switch given := s.Partial(f.defaultsAt + i); {
		case !given.Known():
		case varies(shape) && given.Dims.Count() != 1:
			status.Refusef("%s pads the shape %v, and must have one element, got shape %v", s.Name(f.defaultsAt+i), shape, given)
		case !varies(shape) && given.Dims.Count() > 0 && !given.Dims.Equal(shape):
			status.Refusef("%s must be empty or have the shape %v, got %v", s.Name(f.defaultsAt+i), shape, given)
		}
	}
}

func (f *features) parse(b *batch) {
	columns := b.features(f.keys(&b.Shapes))
	for i := range f.sparse.dtypes {
		at := f.sparse.at
		b.emitSparse(at[0]+i, at[1]+i, at[2]+i, columns[i], b.shape, func(example int) [2]int { return [2]int{1: example} })
	}
	columns = columns[len(f.sparse.dtypes):]
	for i, shape := range f.denseShapes {
		o, fallback := f.dense.at[0]+i, b.In(f.defaultsAt+i)
		if varies(shape) {
			b.emitPadded(o, columns[i], shape[1:], fallback)
		} else {
			b.emitFixed(o, columns[i], shape, fallback)
		}
	}
	for i, col := range columns[len(f.denseShapes):] {
		splits, _ := b.emitValues(f.ragged.at[1]+i, col)
		b.emitExampleSplits(f.ragged.at[0]+i, splits)
	}
}
