package data

import (
	"strconv"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/list"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// This file has the ops on iterators that a graph or a host holds by a handle.

func init() {
	op.RegisterVersions(2,
		op.Def{Name: "Iterator", New: newIterator},
		op.Def{Name: "IteratorFromStringHandle", New: newFromString},
	)
	op.RegisterVersions(3, op.Def{Name: "AnonymousIterator", New: newIterator})
	op.Register(
		op.Def{Name: "OneShotIterator", New: newOneShot},
		op.Def{Name: "MakeIterator", New: op.Fixed(op.ShapesScalar, runMakeIterator)},
		op.Def{Name: "DeleteIterator", New: op.Fixed(op.ShapesScalar, runDelete)},
		op.Def{Name: "IteratorGetNext", New: newGetNext},
		op.Def{Name: "IteratorGetNextSync", New: newGetNext},
		op.Def{Name: "IteratorGetNextAsOptional", New: newGetOptional},
		op.Def{Name: "IteratorToStringHandle", New: op.Fixed(op.ShapesScalar, runToString)},
		op.Def{Name: "IteratorGetDevice", New: op.Fixed(op.ShapesScalar, runGetDevice)},
	)
}

// publish is Call.Publish for ops of which some versions also give a deleter. That is left empty, since an anonymous
// resource ends with its last handle.
func publish(c *op.Call, key resource.Key) *resource.Handle {
	if c.NumOutputs() > 1 {
		c.Out(1)
	}
	return c.Publish(key)
}

func publishAnonymous(c *op.Call) *resource.Handle {
	return publish(c, resource.Key{Device: c.Env.Device})
}

func runEmptyHandle(c *op.Call) { publishAnonymous(c) }

func runDelete(c *op.Call) { c.Handle(0).Destroy() }

// readerOf returns a function that publishes the reader of an op, and makes it on first use.
func readerOf(a *op.Attrs) func(*op.Call) *reader {
	declared, keyOf := readSpec(a), a.ResourceKey()
	return func(c *op.Call) *reader {
		r := status.Must(resource.GetOrCreate(publish(c, keyOf(c)), func() *reader { return &reader{spec: declared} }))
		declared.checkAgrees("the op", r.spec, "the iterator of that name")
		return r
	}
}

func newIterator(a *op.Attrs) op.Kernel {
	readerFor := readerOf(a)
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) { readerFor(c) }}
}

func newOneShot(a *op.Attrs) op.Kernel {
	readerFor, factory := readerOf(a), function{FuncRef: a.Func("dataset_factory")}
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
		r := readerFor(c)
		r.starting.Lock()
		defer r.starting.Unlock()
		if !r.hasStarted() {
			d := factory.callForDataset(c.Env, nil)
			defer d.Release()
			r.restart(c.Env, d)
		}
	}}
}

func runMakeIterator(c *op.Call) { op.Resource[*reader](c, 1).restart(c.Env, datasetAt(c, 0)) }

var errEnd = status.Errorf(status.OutOfRange, "End of sequence")

func newGetNext(a *op.Attrs) op.Kernel {
	result := readSpec(a)
	return op.Kernel{Shape: result.setShapes, Run: func(c *op.Call) {
		e := op.Resource[*reader](c, 0).next(c.Env)
		if e == nil {
			status.Throw(errEnd)
		}
		result.emit(c, e)
	}}
}

func newGetOptional(a *op.Attrs) op.Kernel {
	result := readSpec(a)
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
		e := op.Resource[*reader](c, 0).next(c.Env)
		defer e.release()
		if e != nil {
			result.check(e)
		}
		list.EmitOptional(c, e)
	}}
}

func runGetDevice(c *op.Call) { op.Out[string](c, 0)[0] = c.Handle(0).Device.FullName }

// runToString spells the device, the container and the name of an iterator, each in quotes.
func runToString(c *op.Call) {
	op.Resource[*reader](c, 0)
	key := c.Handle(0).Key
	if key.Name == "" {
		status.Throw(status.Unimplementedf("an anonymous iterator has no string handle; make it with IteratorV2"))
	}
	op.Out[string](c, 0)[0] = strconv.Quote(key.Device.FullName) + strconv.Quote(key.Container) + strconv.Quote(key.Name)
}

func newFromString(a *op.Attrs) op.Kernel {
	declared := spec{a.Types("output_types"), a.Shapes("output_shapes")}
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
		text := op.Scalar[string](&c.Shapes, 0)
		var parts [3]string
		for i, rest := 0, text; i < len(parts); i++ {
			quoted, err := strconv.QuotedPrefix(rest)
			if err != nil {
				status.Refusef("%.100q is not a result of IteratorToStringHandle", text)
			}
			parts[i], rest = status.Must(strconv.Unquote(quoted)), strings.TrimPrefix(rest, quoted)
		}
		if parts[0] != c.Env.Device.FullName {
			status.Refusef("the iterator is on %s, and the op on %s", parts[0], c.Env.Device.FullName)
		}
		handle := c.Publish(resource.Key{Device: c.Env.Device, Container: parts[1], Name: parts[2]})
		r, want := status.Must(resource.Get[*reader](handle)), declared
		if len(want.types) == 0 {
			want.types = r.types
		}
		if len(want.shapes) == 0 {
			want.shapes = make([]tensor.Partial, len(r.shapes))
		}
		want.checkAgrees("the op", r.spec, "the iterator")
	}}
}
