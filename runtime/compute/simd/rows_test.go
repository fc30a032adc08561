package simd

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"libtfgo/runtime/base/tensor"
)

// rowCalls passes visit the lengths of the slices, and the other arguments, for each way to call a row routine.
func rowCalls(routine reflect.Type, rows, width int, visit func(lengths []int, rest []reflect.Value)) {
	if routine.NumIn() == 3 {
		visit([]int{rows, rows * width}, []reflect.Value{reflect.ValueOf(width)})
		return
	}
	operands := routine.NumIn() - 3
	for moves := range Moves(1) << (2 * operands) {
		lengths := []int{rows * width}
		for k := range operands {
			lengths = append(lengths, []int{1, width, rows, rows * width}[moves>>(2*k)&3])
		}
		visit(lengths, []reflect.Value{reflect.ValueOf(width), reflect.ValueOf(moves)})
	}
}

func compareRows[T tensor.Float](t *testing.T, level Level, rows, width int) {
	random, twins := rand.New(rand.NewPCG(1, 2)), reflect.ValueOf(rowByRow(Floats[T]()))
	for field, routine := range reflect.ValueOf(*Rows[T]()).Fields() {
		rowCalls(routine.Type(), rows, width, func(lengths []int, rest []reflect.Value) {
			var args []reflect.Value
			for _, length := range lengths {
				args = append(args, randomOperand(random, routine.Type().In(0), length, width%2 == 0))
			}
			got, want := args[0], reflect.ValueOf(make([]T, lengths[0]))
			routine.Call(append(args, rest...))
			args[0] = want
			twins.FieldByName(field.Name).Call(append(args, rest...))
			for i := range got.Len() {
				if !nearlyEqual(got.Index(i), want.Index(i), 0) {
					t.Fatalf("%s at level %v on %v: element %d is %v, want %v",
						field.Name, level, lengths, i, got.Index(i), want.Index(i))
				}
			}
		})
	}
}

func TestRowRoutinesGiveTheBitsOfOneCallForEachRow(t *testing.T) {
	ForEachLevel(func(level Level) {
		for _, width := range []int{1, 3, 16, 17, 64, 100, 131} {
			for _, rows := range []int{1, 3} {
				compareRows[float32](t, level, rows, width)
				compareRows[float64](t, level, rows, width)
			}
		}
	})
}

func (f *fenced) rowRoutines(routines any, width int) {
	for _, routine := range reflect.ValueOf(routines).Fields() {
		element := routine.Type().In(0).Elem()
		rowCalls(routine.Type(), 2, width, func(lengths []int, rest []reflect.Value) {
			var args []reflect.Value
			for _, length := range lengths {
				args = append(args, reflect.SliceAt(element, f.zeros(length*int(element.Size())), length))
			}
			f.try(routine.Interface(), width, func() { routine.Call(append(args, rest...)) })
		})
	}
}
