// Package points gathers and scatters by coordinates, for the ops on tensors and those on variables.
package points

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// Overwrite is an extra prim.Combiner, for a scatter that replaces the old element.
const Overwrite prim.Combiner = -1

// Policy says what becomes of coordinates that lie outside a tensor.
type Policy struct{ ignoresBad bool }

// PolicyOf reads the attribute bad_indices_policy.
func PolicyOf(a *op.Attrs) Policy {
	policy := a.String("bad_indices_policy")
	if known := []string{"", "DEFAULT", "ERROR", "IGNORE"}; !slices.Contains(known, policy) {
		status.Refusef("bad_indices_policy is %q, and must be one of %q", policy, known)
	}
	return Policy{policy == "IGNORE"}
}

// picks turns input i, which holds count coordinates on the first depth axes of a shape, into picks of rows.
func (p Policy) picks(c *op.Call, i, count, depth int, shape tensor.Shape) prim.Picks {
	rows := c.IndexRoom(count)
	if c.In(i).DType() == tensor.Int32 {
		findRows(c.Team(), rows, op.In[int32](c, i), shape[:depth])
	} else {
		findRows(c.Team(), rows, c.ReadIndexes(i), shape[:depth])
	}
	if n := slices.Index(rows, -1); n >= 0 && !p.ignoresBad {
		status.Refusef("index %d is %v, which is outside the shape %v", n, c.ReadIndexes(i)[n*depth:][:depth], shape)
	}
	return prim.Picks{Batches: 1, Outer: 1, Limit: shape[:depth].Count(), Width: shape[depth:].Count(), Indexes: rows}
}

// findRows sets rows to the row-major place of each point in a shape, or to -1 for one outside it.
func findRows[T int32 | int](team parallel.Team, rows []int, coordinates []T, shape tensor.Shape) {
	const costPerAxis = 4
	team.For(len(rows), parallel.Grain(costPerAxis*(1+len(shape))), func(start, end int) {
		part := rows[start:end]
		clear(part)
		for axis, size := range shape {
			at := start*len(shape) + axis
			for n, row := range part {
				index := int(coordinates[at])
				part[n] = row*size + index
				if row < 0 || uint(index) >= uint(size) {
					part[n] = -1
				}
				at += len(shape)
			}
		}
	})
}

// SetGathered gives output 0 the shape of the slices of params that input 1 points at.
func SetGathered(s *op.Shapes, params tensor.Shape) {
	indices := s.AtLeast(1, 1)
	last := len(indices) - 1
	if depth := indices[last]; len(params) == 0 || depth > len(params) {
		status.Refusef("an index has %d coordinates, and params has rank %d, which must be 1 or more", depth, len(params))
	} else if depth != tensor.Unknown {
		s.Set(0, s.Joined(indices[:last], params[depth:])...)
	}
}

// Gather fills output 0, after SetGathered.
func (p Policy) Gather(c *op.Call, params *tensor.Tensor) {
	out, depth := c.Out(0), c.In(1).Dim(-1)
	count := c.Shape(1)[:c.In(1).Rank()-1].Count()
	if count == 0 {
		return
	}
	if params.Count() == 0 {
		status.Refusef("cannot gather %d slices from params, which is empty", count)
	}
	prim.Gather(c.Team(), out, params, p.picks(c, 1, count, depth, params.Shape()))
}

// ScatterPicks joins the slices of src with the chosen ones of dst.
func ScatterPicks(c *op.Call, dst, src *tensor.Tensor, picks prim.Picks, how prim.Combiner) {
	if how == Overwrite {
		prim.Scatter(c.Team(), dst, src, picks)
	} else {
		prim.ScatterCombine(c.Team(), dst, src, picks, how)
	}
}

// coordinateLayout returns the shape in which indices lists points, and how many coordinates each has. A vector
// lists points of one coordinate.
func coordinateLayout(indices tensor.Shape) (points tensor.Shape, depth int) {
	if last := len(indices) - 1; last > 0 {
		return indices[:last], indices[last]
	}
	return indices, 1
}

// CheckUpdates checks the shapes of the indices, which are input i, and of the updates, which follow.
func CheckUpdates(s *op.Shapes, i int, target tensor.Shape) {
	indices, updates := s.AtLeast(i, 1), s.AtLeast(i+1, 1)
	points, depth := coordinateLayout(indices)
	switch empty := slices.Contains(target, 0) || slices.Contains(indices, 0) || slices.Contains(updates, 0); {
	case depth == tensor.Unknown:
	case len(target) == 0 || depth > len(target):
		status.Refusef("an index has %d coordinates, and the result has shape %v", depth, target)
	case !updates.Compatible(s.Joined(points, target[depth:])):
		status.Refusef("for indices of shape %v into %v, updates must have shape %v, got %v",
			indices, target, s.Joined(points, target[depth:]), updates)
	case empty && (indices.Count() > 0 || updates.Count() > 0):
		status.Refusef("indices %v and updates %v must both be empty if either is, or if the result %v is",
			indices, updates, target)
	}
}

// Scatter applies the updates that follow the indices at input i.
func (p Policy) Scatter(c *op.Call, dst *tensor.Tensor, i int, how prim.Combiner) {
	if c.In(i).Count() > 0 {
		points, depth := coordinateLayout(c.Shape(i))
		ScatterPicks(c, dst, c.In(i+1), p.picks(c, i, points.Count(), depth, dst.Shape()), how)
	}
}
