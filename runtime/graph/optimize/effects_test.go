package optimize_test

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

type after = sessiontest.After

// twoLayers is a model whose weights are behind the handles. Its reads take the further arguments.
func twoLayers(b *builder, x output, handles []output, more ...any) output {
	hidden := b.Op("MatMul", x, b.Read(handles[0], more...))
	hidden = b.Op("Relu", b.Op("BiasAdd", hidden, b.Read(handles[1], more...)))
	return b.Op("Tanh", b.Op("MatMul", hidden, b.Read(handles[2], more...)))
}

func twoLayerWeights(b *builder) []output {
	return []output{
		b.Variable(optest.Random(1, 40, 48)), b.Variable(optest.Random(2, 48)), b.Variable(optest.Random(3, 48, 40)),
	}
}

// hasTwoPackedLayers checks that no part of twoLayers runs as an op of its own.
func hasTwoPackedLayers(t *testing.T, steps string) {
	t.Helper()
	isLeft := func(name string) bool { return strings.Contains(steps, name) }
	if strings.Count(steps, "_Dense") != 2 || isLeft("MatMul") || isLeft("BiasAdd") || isLeft("Relu") || isLeft("Tanh") {
		t.Errorf("the steps are %q", steps)
	}
}

func TestAModelThatCountsItsCallsKeepsItsPackedLayers(t *testing.T) {
	b := sessiontest.New(t)
	resources := []tensor.DType{tensor.Float32, tensor.Resource, tensor.Resource, tensor.Resource, tensor.Resource}
	serve := b.Function("serve", resources, func(b *builder, in []output) []output {
		counted := after{b.Op("AssignAddVariableOp", in[1], scalar(1)).Node}
		return []output{twoLayers(b, in[0], in[2:], counted), b.Read(in[1], counted)}
	})
	x := b.Input(tensor.Float32)
	arguments := append([]output{x, b.Variable(scalar(0))}, twoLayerWeights(b)...)
	results := []tensor.DType{tensor.Float32, tensor.Float32}
	call := b.Op("StatefulPartitionedCall", arguments, attrs{"f": serve, "Tout": results}).Node
	fed := feeds{x: optest.Random(9, 3, 40)}
	hasTwoPackedLayers(t, b.Steps(sessiontest.Request(fed, call.Out(0))))
	for calls := 2; calls < 20; calls++ {
		b.Gives(scalar(float32(calls)), fed, call.Out(1))
	}
	hasTwoPackedLayers(t, b.Steps(sessiontest.Request(fed, call.Out(0))))
	agrees(t, b, sessiontest.Request(fed, call.Out(0)))
}

func TestLayersBehindASwitchArePackedAndRunOnlyOnTheirSide(t *testing.T) {
	b := sessiontest.New(t)
	x, taken := b.Input(tensor.Float32), b.Input(tensor.Bool)
	var handles []output
	for _, handle := range twoLayerWeights(b) {
		handles = append(handles, b.Op("Switch", handle, taken).Node.Out(1))
	}
	sides := b.Op("Switch", x, taken).Node
	branch := twoLayers(b, sides.Out(1), handles)
	y := b.Op("Merge", []output{b.Op("Neg", sides.Out(0)), branch})
	for _, side := range []bool{true, false} {
		run := sessiontest.Request(feeds{x: optest.Random(9, 3, 40), taken: tensor.Scalar(side)}, y, y.Node.Out(1))
		hasTwoPackedLayers(t, b.Steps(run))
		agrees(t, b, run)
	}
	// The layers would refuse this shape.
	b.Gives(optest.Floats(-2), feeds{x: optest.Floats(2), taken: tensor.Scalar(false)}, y)
}

func TestAConstantOnABranchThatIsNotTakenIsDead(t *testing.T) {
	b := sessiontest.New(t)
	taken := b.Input(tensor.Bool)
	ofVariable, ofConstant := b.Op("Switch", b.Variable(scalar(3)), taken).Node, b.Op("Switch", scalar(5), taken).Node
	y := b.Op("Merge", []output{b.Op("Neg", ofConstant.Out(0)), b.Op("Square", b.Read(ofVariable.Out(1)))})
	b.Gives(scalar(9), feeds{taken: tensor.Scalar(true)}, y)
	b.Gives(scalar(-5), feeds{taken: tensor.Scalar(false)}, y)
}

func TestAVariableThatIsReadAfterAWaitIsNoConstant(t *testing.T) {
	b := sessiontest.New(t)
	floats := attrs{"component_types": []tensor.DType{tensor.Float32}}
	started, resumed := b.Op("FIFOQueueV2", floats), b.Op("FIFOQueueV2", floats)
	signal := func(queue output, waits ...*graph.Node) *graph.Node {
		return b.Op("QueueEnqueueV2", queue, []output{b.Const(scalar(0))}, after(waits)).Node
	}
	v := b.Variable(scalar(1))
	late := b.Read(v, after{b.Op("QueueDequeueV2", resumed, floats, after{signal(started)}).Node})
	write := b.Op("AssignVariableOp", v, scalar(2), after{b.Op("QueueDequeueV2", started, floats).Node})
	writer := sessiontest.Request(nil)
	writer.Targets = []*graph.Node{signal(resumed, write.Node)}
	written := make(chan error)
	go func() {
		_, _, err := b.Session.Run(writer)
		written <- err
	}()
	b.Gives(scalar(2), nil, late)
	b.Check(<-written)
}

func TestTheShapeOfAWrittenVariableIsKnownUntilItMayChange(t *testing.T) {
	b := sessiontest.New(t)
	v := b.Op("VarHandleOp", attrs{"dtype": tensor.Float32, "shape": tensor.Ranked(tensor.Shape{2}), "shared_name": "v"})
	b.Do(b.Op("AssignVariableOp", v, optest.Floats(1, 2)).Node)
	sizeAfter := func(write output) output { return b.Op("Size", b.Read(v, after{write.Node})) }
	x := b.Input(tensor.Float32)
	added, assigned := sizeAfter(b.Op("AssignAddVariableOp", v, x)), sizeAfter(b.Op("AssignVariableOp", v, x))
	two, three := feeds{x: optest.Floats(1, 2)}, feeds{x: optest.Floats(1, 2, 3)}
	for _, size := range []output{added, assigned} {
		if steps := b.Steps(sessiontest.Request(two, size)); strings.Contains(steps, "Size") {
			t.Errorf("the steps are %q", steps)
		}
	}
	b.Gives(optest.Int(3), three, assigned)
	b.Gives(optest.Int(3), three, added)
	b.Gives(optest.Int(2), two, assigned)
	b.Gives(optest.Int(2), two, added)
}
