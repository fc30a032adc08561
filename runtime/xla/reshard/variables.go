package reshard

import (
	"fmt"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/service"
)

// variablesOf returns the variables that the handles hold.
func variablesOf(handles []*resource.Handle) ([]*resource.Variable, error) {
	variables := make([]*resource.Variable, len(handles))
	for i, handle := range handles {
		var err error
		variables[i], err = resource.Get[*resource.Variable](handle)
		if status.CodeOf(err) == status.NotFound {
			err = resource.ErrUninitialized
		}
		if err != nil {
			return nil, fmt.Errorf("variable %d, %v: %w", i, handle, err)
		}
	}
	return variables, nil
}

// checkDistinct returns an error if a variable is listed twice, which is wrong where each is to get a new value.
func checkDistinct(variables []*resource.Variable) error {
	seen := make(map[*resource.Variable]bool, len(variables))
	for i, v := range variables {
		if seen[v] {
			return status.Invalidf("variable %d is the same as an earlier one", i)
		}
		seen[v] = true
	}
	return nil
}

// valuesOf returns the values of locked variables, without new references. It throws if one has none.
func valuesOf(locked *resource.Locked, variables []*resource.Variable) []service.Source {
	values := make([]service.Source, len(variables))
	for i, v := range variables {
		values[i] = service.Source{Tensor: locked.Value(v), Physical: true}
		if values[i].Tensor == nil {
			status.Throw(fmt.Errorf("variable %d: %w", i, resource.ErrUninitialized))
		}
	}
	return values
}

// checkSources compares each source with the shape that is wanted of it. Noun is the word for a source in messages.
func checkSources(noun string, sources []service.Source, shapes []hlo.Shape) error {
	if len(sources) != len(shapes) {
		return status.Invalidf("%d %ss were given for the %d arrays of %v",
			len(sources), noun, len(shapes), hlo.Tuple(shapes...))
	}
	for i, source := range sources {
		if err := source.Check(shapes[i]); err != nil {
			return fmt.Errorf("%s %d: %w", noun, i, err)
		}
	}
	return nil
}

// BuildInputBuffers returns a tuple that shares the values that the variables have at one instant.
func BuildInputBuffers(d *service.Device, handles []*resource.Handle, shape hlo.Shape) (_ *service.Buffer, err error) {
	defer status.Catch(&err)
	if !shape.IsTuple() {
		return nil, status.Invalidf("the input shape must be a tuple, got %v", shape)
	}
	variables := status.Must(variablesOf(handles))
	locked := resource.Lock(variables...)
	defer locked.Unlock()
	values := valuesOf(locked, variables)
	status.Check(checkSources("variable", values, shape.Elements))
	return d.Assemble(shape, values)
}

// UpdateOutputVariables makes the arrays of result the values of the variables, at one instant, and closes result.
// Nil dims mean the physical dimensions.
func (h *Host) UpdateOutputVariables(
	result *service.Buffer, dims []tensor.Shape, handles []*resource.Handle,
) (err error) {
	defer status.Catch(&err)
	if err := result.CheckOwned(h.Service); err != nil {
		return fmt.Errorf("result: %w", err)
	}
	leaves := result.Shape().Leaves()
	if !isFlat(result.Shape()) || len(leaves) != len(handles) {
		return status.Invalidf("the result is %v, and must have one array for each of %d variables",
			result.Shape(), len(handles))
	}
	for i := range dims {
		if count, err := dims[i].CheckedCount(); err != nil || count != leaves[i].Dims.Count() {
			return status.Invalidf("output %d is %v, and cannot have the dimensions %v", i, leaves[i], []int(dims[i]))
		}
	}
	variables := status.Must(variablesOf(handles))
	status.Check(checkDistinct(variables))
	locked := resource.Lock(variables...)
	defer locked.Unlock()
	old := valuesOf(locked, variables)
	for i, leaf := range leaves {
		status.Check(checkUpdate(i, old[i].Tensor, leaf))
	}
	values := status.Must(shareLeaves(result, dims))
	for i, v := range variables {
		locked.Set(v, values[i])
	}
	result.Close()
	return nil
}

func checkUpdate(i int, old *tensor.Tensor, next hlo.Shape) error {
	if old.DType() != next.DType {
		return status.Invalidf("variable %d holds %v, and its new value is %v", i, old, next)
	}
	return nil
}

// shareLeaves returns a tensor over each array of b. Nil dims mean the physical dimensions.
func shareLeaves(b *service.Buffer, dims []tensor.Shape) (_ []*tensor.Tensor, err error) {
	leaves := b.Shape().Leaves()
	values := make([]*tensor.Tensor, len(leaves))
	for i, leaf := range leaves {
		shape := service.PhysicalDims(leaf)
		if dims != nil {
			shape = dims[i]
		}
		values[i], err = b.ShareLeaf(i, leaf.DType, shape)
		if err != nil {
			tensor.ReleaseAll(values)
			return nil, err
		}
	}
	return values, nil
}
