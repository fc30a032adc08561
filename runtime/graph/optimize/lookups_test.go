package optimize_test

import (
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

const tableRows, tableWidth = 11, 6

// embeddings looks the same ids up in four tables, two of them variables. It also returns the first variable.
func embeddings(b *builder, ids output) (rows []output, variable output) {
	floats, wide := attrs{"dtype": tensor.Float32}, b.Op("Cast", ids, attrs{"DstT": tensor.Int64})
	variable = b.Variable(optest.Random(1, tableRows, tableWidth))
	return []output{
		b.Op("ResourceGather", variable, ids, floats),
		b.Op("GatherV2", optest.Random(2, tableRows, tableWidth), wide, optest.Int(0)),
		b.Op("ResourceGather", b.Variable(optest.Random(3, tableRows, tableWidth)), wide, floats),
		b.Op("GatherV2", optest.Random(4, tableRows, tableWidth), ids, optest.Int(0)),
	}, variable
}

func someIDs(batch, perExample int) *tensor.Tensor {
	ids := make([]int32, batch*perExample)
	for i := range ids {
		ids[i] = int32(i * 7 % tableRows)
	}
	return optest.Shaped(optest.Ints(ids...), batch, perExample)
}

type joining = func(b *builder, ids output, rows []output) output

func concatenating(axis int32) joining {
	return func(b *builder, _ output, rows []output) output { return b.Op("ConcatV2", rows, optest.Int(axis)) }
}

func stacking(axis int) joining {
	return func(b *builder, _ output, rows []output) output { return b.Op("Pack", rows, attrs{"axis": axis}) }
}

func TestAJoinTakesOverItsGathers(t *testing.T) {
	for name, join := range map[string]joining{
		"as channels": concatenating(-1), "as positions": concatenating(1), "as examples": concatenating(0),
		"stacked": stacking(-2), "stacked last": stacking(-1),
		"flattened, beside other numbers": func(b *builder, ids output, rows []output) output {
			for i := range rows {
				rows[i] = b.Op("Reshape", rows[i], optest.Ints(-1, 3*tableWidth))
			}
			others := b.Op("Sin", b.Op("Reshape", b.Op("Cast", ids, attrs{"DstT": tensor.Float32}), optest.Ints(-1, 3)))
			return b.Op("ConcatV2", slices.Insert(rows, 1, others), optest.Int(1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			ids := b.Input(tensor.Int32)
			rows, _ := embeddings(b, ids)
			y := join(b, ids, rows)
			for _, batch := range []int{1, 2, 0, 3, 5, 33, 7, 8, 700, 4} {
				run := sessiontest.Request(feeds{ids: someIDs(batch, 3)}, y)
				agrees(t, b, run)
				if steps := b.Steps(run); batch > 0 && strings.HasSuffix(steps, "_Lookups") == (name == "stacked last") {
					t.Errorf("the steps for a batch of %d are %q", batch, steps)
				}
			}
		})
	}
}

func TestJoinedGathersFollowTheirTablesAndRefuseStrays(t *testing.T) {
	b := sessiontest.New(t)
	ids := b.Input(tensor.Int32)
	rows, variable := embeddings(b, ids)
	y := b.Op("ConcatV2", rows, optest.Int(-1))
	run := sessiontest.Request(feeds{ids: someIDs(4, 2)}, y)
	for _, change := range []output{
		b.Op("ResourceScatterAdd", variable, optest.Ints(7), scalar(1)),
		b.Op("AssignVariableOp", variable, optest.Random(5, tableRows+2, 3)),
	} {
		agrees(t, b, run)
		b.Do(change.Node)
		agrees(t, b, run)
	}
	for _, stray := range []int32{-1, tableRows} {
		b.Fails(status.InvalidArgument, "is not in", feeds{ids: optest.Shaped(optest.Ints(0, stray), 1, 2)}, y)
	}
}

func TestAGatherStaysBeforeAnUpdateOfItsTable(t *testing.T) {
	b := sessiontest.New(t)
	ids := b.Input(tensor.Int32)
	rows, variable := embeddings(b, ids)
	update := b.Op("ResourceScatterAdd", variable, optest.Ints(0), scalar(1), after{rows[0].Node})
	joined := b.Op("ConcatV2", rows, optest.Int(-1), after{update.Node})
	first := b.Op("Slice", joined, optest.Ints(0, 0, 0), optest.Ints(1, 1, 1))
	want := tensor.Data[float32](optest.Random(1, tableRows, tableWidth))[0]
	for range 3 {
		b.Gives(optest.Shaped(scalar(want), 1, 1, 1), feeds{ids: someIDs(1, 1)}, first)
		want++
	}
}

func TestShapesAreKnownAfterAVocabulary(t *testing.T) {
	b := sessiontest.New(t)
	declared := attrs{"key_dtype": tensor.Int32, "value_dtype": tensor.Float32, "shared_name": "words"}
	table, keys := b.Op("MutableHashTableV2", declared), b.Input(tensor.Int32)
	b.Do(b.Op("LookupTableInsertV2", table, optest.Ints(7), optest.Floats(3)).Node)
	y := b.Op("Sqrt", b.Op("Square", b.Op("LookupTableFindV2", table, keys, scalar(-1))))
	fed := feeds{keys: optest.Ints(0, 7)}
	b.Gives(optest.Floats(1, 3), fed, y)
	if steps := b.Steps(sessiontest.Request(fed, y)); !strings.HasSuffix(steps, "_Chain") {
		t.Errorf("the steps are %q", steps)
	}
	declared["value_shape"] = tensor.Ranked(tensor.Shape{2})
	again := b.Op("MutableHashTableOfTensorsV2", declared)
	b.Fails(status.InvalidArgument, "is declared again with [] and [2]", nil, b.Op("LookupTableSizeV2", again))
}
