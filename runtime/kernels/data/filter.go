package data

import (
	"fmt"
	"strings"

	"libtfgo/internal/warn"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// This file has the datasets that leave out elements because of what they are.

func init() {
	define(buildFilter, "FilterDataset")
	define(buildTakeWhile, "TakeWhileDataset", "ExperimentalTakeWhileDataset")
	define(buildUnique, "UniqueDataset", "ExperimentalUniqueDataset")
	define(buildIgnoreErrors, "IgnoreErrorsDataset", "ExperimentalIgnoreErrorsDataset")
}

// nextIf returns the next element if it passes the test. If not, it drops the element and reports that there was one.
func (it *iterator) nextIf(test func(element) bool) (passed element, dropped bool) {
	e := it.next()
	defer func() {
		if passed == nil {
			e.release()
		}
	}()
	if e == nil || test(e) {
		return e, false
	}
	return nil, true
}

// filtered returns a producer of the elements that pass a test.
func (it *iterator) filtered(test func(element) bool) producer {
	return func() element {
		for {
			if e, dropped := it.nextIf(test); !dropped {
				return e
			}
		}
	}
}

// test returns the function as a test of the elements of an iterator.
func (f function) test(it *iterator) func(element) bool {
	return func(e element) bool { return callForScalar[bool](f, it.env, e.retained()) }
}

func buildFilter(b *builder) {
	input, predicate := b.input(), b.function("predicate", "other_arguments")
	b.start = func(it *iterator) producer { return it.open(input).filtered(predicate.test(it)) }
}

func buildTakeWhile(b *builder) {
	input, predicate := b.input(), b.function("predicate", "other_arguments")
	b.start = func(it *iterator) producer {
		source, test := it.open(input), predicate.test(it)
		return func() element {
			e, _ := source.nextIf(test)
			return e
		}
	}
}

func buildUnique(b *builder) {
	input := b.input()
	if len(input.types) != 1 || !input.types[0].Is(tensor.Indexes|tensor.SetOf(tensor.String)) {
		status.Refusef("the elements must have one component of int32, int64 or string, got %v", input.types)
	}
	b.start = func(it *iterator) producer {
		const bytesPerEntry = 64
		seen, growth := map[string]bool{}, meter{}
		return it.open(input).filtered(func(e element) bool {
			key := identity(e[0])
			if seen[key] {
				return false
			}
			growth.add(bytesPerEntry + len(key))
			seen[key] = true
			return true
		})
	}
}

// identity returns a text that only equal tensors of one dtype share.
func identity(t *tensor.Tensor) string {
	var key strings.Builder
	key.WriteString(t.Shape().String())
	key.Write(t.Bytes())
	if t.DType() == tensor.String {
		for _, text := range tensor.Data[string](t) {
			fmt.Fprintf(&key, "%d:%s", len(text), text)
		}
	}
	return key.String()
}

func buildIgnoreErrors(b *builder) {
	input, logs := b.input(), b.flags["log_warning"]
	b.start = func(it *iterator) producer {
		source := it.open(input)
		return func() (e element) {
			for {
				err := status.Try(func() { e = source.next() })
				if err == nil || status.IsBug(err) {
					return status.Must(e, err)
				}
				status.Check(it.env.Team.Cancel.Err())
				if logs {
					warn.Printf("a dataset ignores this error: %v", err)
				}
			}
		}
	}
}
