package data

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// function is a function of the library, with the values that it has captured.
type function struct {
	op.FuncRef
	captured element
}

// try takes over args, and returns results that the caller takes over.
func (f function) try(env *op.Env, args element) (element, error) {
	for _, t := range f.captured {
		args = append(args, t.Retain())
	}
	results, err := env.Functions.Call(env, f.FuncRef, args)
	if err == nil && len(results) == 0 {
		err = status.Invalidf("the function %q returns nothing", f.Name)
	}
	return results, err
}

// call is try, but throws.
func (f function) call(env *op.Env, args element) element { return status.Must(f.try(env, args)) }

// callForScalar is call for a function that gives one scalar of T.
func callForScalar[T any](f function, env *op.Env, args element) T {
	results := f.call(env, args)
	defer results.release()
	if dtype := tensor.DTypeOf[T](); len(results) != 1 || results[0].DType() != dtype || results[0].Rank() != 0 {
		status.Refusef("the function %q must return one %v scalar, got %v", f.Name, dtype, results)
	}
	return tensor.Data[T](results[0])[0]
}

// callForDataset is call for a function that gives a dataset. The caller must release that.
func (f function) callForDataset(env *op.Env, args element) *dataset {
	results := f.call(env, args)
	defer results.release()
	if len(results) != 1 {
		status.Refusef("the function %q must return one dataset, got %v", f.Name, results)
	}
	d := datasetIn(results[0], "the result of "+f.Name)
	d.Retain()
	return d
}

// iterate returns an iterator over the dataset that the function gives for args.
func (f function) iterate(env *op.Env, args element) *iterator {
	d := f.callForDataset(env, args)
	defer d.Release()
	return d.iterate(nested(env, d))
}

// transform is call for the function of a map or a scan, where OUT_OF_RANGE has a meaning. In old graphs it ends the
// dataset, and the result is nil. If the dataset keeps its cardinality it must not pass for the end.
func (f function) transform(env *op.Env, args element, keepsCardinality bool) element {
	results, err := f.try(env, args)
	if status.CodeOf(err) != status.OutOfRange {
		return status.Must(results, err)
	}
	if keepsCardinality {
		status.Refusef("the function %q ran out of range: %v", f.Name, err)
	}
	return nil
}

// checkState throws unless the results of a function start with a new value for each part of its state.
func (f function) checkState(results, state element) {
	if len(results) < len(state) || !results[:len(state)].hasTypes(typesOf(state)) {
		defer results.release()
		status.Refusef("the function %q returned %v, which does not start with a state like %v", f.Name, results, state)
	}
}
