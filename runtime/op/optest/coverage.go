package optest

import (
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// Family returns the body of TestMain for a package that registers ops. After the package's tests, it fails if one of
// those ops had none of its values compared. An op has its values compared when it succeeds, and then
//   - Equal is given one of its outputs, as Check and Script.Gives do;
//   - it made or changed an object, and Equal is given a value that was later read from that object; or
//   - Shows names it.
//
// Assign the result to a package variable. Those are set before the package's init functions register its ops, so
// the ops that exist by then are those of other packages.
func Family() func(*testing.M) {
	imported := op.Registered()
	return func(m *testing.M) {
		coverage = &ledger{ran: opSet{}, compared: opSet{}, behind: map[any]opSet{}}
		if m.Run() != 0 || !runsAllTests() {
			return
		}
		untested := slices.DeleteFunc(op.Registered(), func(name string) bool {
			return coverage.compared[name] || slices.Contains(imported, name)
		})
		if len(untested) > 0 {
			fmt.Printf("FAIL: no test compares the values of these ops: %s\n", strings.Join(untested, " "))
			os.Exit(1)
		}
	}
}

func runsAllTests() bool {
	isSet := func(name string) bool { return flag.Lookup(name).Value.String() != "" }
	return !slices.ContainsFunc([]string{"test.run", "test.skip", "test.list", "test.fuzz"}, isSet)
}

// Shows compares what Equal cannot, such as a file or a parsed message, and counts as a test of the ops that made it.
func Shows[T any](t TB, got, want T, ops ...string) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("after %v, got %+v, want %+v", ops, got, want)
	}
	for _, name := range ops {
		if !coverage.noteEffect(name) {
			t.Errorf("%s has not run", name)
		}
	}
}

// Held returns the value of the variable that a reference or a handle names, for a test that has no op to read it.
func Held(variable *tensor.Tensor) *tensor.Tensor {
	value := status.Must(resource.ReadRef(variable))
	coverage.noteOrigin(value, variable, nil)
	return value
}

// FromGraph returns the result of a graph, and notes the ops that it needed. It is for ops that run only in a graph.
func FromGraph(result *tensor.Tensor, ops []string) *tensor.Tensor {
	coverage.noteOrigin(result, result, ops)
	return result
}

type opSet map[string]bool

// ledger follows tensors from the ops that made them to the comparisons. A nil ledger notes nothing.
type ledger struct {
	mutex         sync.Mutex
	ran, compared opSet
	// behind holds the ops that a comparison of each tensor would test. Its keys are from identity.
	behind map[any]opSet
}

// coverage is nil unless Family runs the tests.
var coverage *ledger

// identity tells tensors apart. The address alone does not, because a released Tensor is used again.
func identity(t *tensor.Tensor) any {
	if t.DType().Is(tensor.Objects) && t.Count() == 1 {
		return tensor.Data[tensor.Object](t)[0]
	}
	if t.DType() == tensor.String {
		return fmt.Sprintf("%p %v %q", t, t, tensor.Data[string](t))
	}
	return fmt.Sprintf("%p %v %x", t, t, crc32.ChecksumIEEE(t.Bytes()))
}

func (l *ledger) noteRun(instance *op.Instance, inputs, outputs List) {
	if l == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	signature := instance.Signature
	l.ran[signature.Name] = true
	behind := opSet{signature.Name: true}
	var objects List
	for i, input := range inputs {
		if input.DType().Is(tensor.Objects) || isHandleOrFlow(signature.InputArg, i) {
			objects = append(objects, input)
			maps.Copy(behind, l.behind[identity(input)])
		}
	}
	givesValue := false
	for o, output := range outputs {
		l.behind[identity(output)] = behind
		givesValue = givesValue || !output.DType().Is(tensor.Objects) && !isHandleOrFlow(signature.OutputArg, o)
	}
	if givesValue {
		return
	}
	for _, object := range objects {
		if object.DType() != tensor.Variant { // A variant is a value, which no op changes in place.
			l.behind[identity(object)] = behind
		}
	}
}

// isHandleOrFlow finds the plain strings that name old tensor arrays, and the floats that only put their ops in order.
func isHandleOrFlow(args []*tfpb.OpDef_ArgDef, i int) bool {
	return i < len(args) && slices.Contains([]string{"handle", "grad_handle", "flow", "flow_out"}, args[i].Name)
}

func (l *ledger) noteOrigin(value, source *tensor.Tensor, ops []string) {
	if l == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	behind := opSet{}
	maps.Copy(behind, l.behind[identity(source)])
	for _, name := range ops {
		behind[name] = true
	}
	l.behind[identity(value)] = behind
}

// noteComparison leaves out an op that is only compared with another run of itself.
func (l *ledger) noteComparison(got, want *tensor.Tensor) {
	if l == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	actual, expected := identity(got), identity(want)
	for name := range l.behind[actual] {
		if actual == expected || !l.behind[expected][name] {
			l.compared[name] = true
		}
	}
}

// noteEffect reports whether the op has run.
func (l *ledger) noteEffect(name string) bool {
	if l == nil {
		return true
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.compared[name] = l.ran[name]
	return l.ran[name]
}
