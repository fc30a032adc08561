package main

import (
	"strconv"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/stablehlo"
)

// argumentShapes returns the shapes that --shape gives to the arguments of StableHLO, or nil if none is open.
func argumentShapes(module []byte, given []string) ([]hlo.Shape, error) {
	if !stablehlo.Is(module) && len(given) > 0 {
		return nil, usagef("--shape is for StableHLO; an HloModuleProto has all its shapes")
	} else if !stablehlo.Is(module) {
		return nil, nil
	}
	m, err := stablehlo.Read(module)
	if err != nil {
		return nil, err
	}
	types, err := m.Parameters()
	if err != nil {
		return nil, err
	}
	var open []model.Spec
	for i, t := range types {
		if !t.IsStatic() && t.DType != tensor.Invalid {
			open = append(open, model.Spec{Name: strconv.Itoa(i), DType: t.DType, Shape: t.Shape})
		}
	}
	chosen := map[string]tensor.Shape{}
	for _, text := range given {
		spec, dims, err := parseShape(text, open)
		if err != nil {
			return nil, err
		}
		chosen[spec.Name] = dims
	}
	if len(open) == 0 {
		return nil, nil
	}
	shapes := make([]hlo.Shape, len(types))
	for i, t := range types {
		dims, isChosen := chosen[strconv.Itoa(i)]
		if !isChosen && !t.IsStatic() {
			return nil, usagef("argument %d is %v; give its sizes with --shape %[1]d=SIZE,SIZE,...", i, t)
		} else if !isChosen {
			dims = t.Shape.Dims
		}
		shapes[i] = hlo.Array(t.DType, dims...)
	}
	return shapes, nil
}
