package all

import (
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
)

// datasetFunction is the name of the one function that gives a dataset.
const datasetFunction = "dataset"

func (a *attempt) newDataset() ([]*tensor.Tensor, error) {
	bound := tensor.Scalar(int64(1))
	defer bound.Release()
	numbers := attrs{"output_types": []tensor.DType{tensor.Int64}, "output_shapes": oneScalar}
	return optest.TryBlurring(a, a.env, 0, "RangeDataset", numbers, bound, bound, bound)
}

func startDatasets(add adder) {
	oneLong, f := []tensor.DType{tensor.Int64}, &tfpb.NameAttrList{Name: "f"}
	numbers := attrs{"output_types": oneLong, "output_shapes": oneScalar}
	counted := recipe("RangeDataset", numbers, int64Of(0), int64Of(1), int64Of(1)).output()
	add("DatasetToSingleElement", numbers, counted)
	add("ReduceDataset", numbers, attrs{"f": f}, recipe("TakeDataset", numbers, counted, int64Of(0)).output(),
		list{int64Of(1)}, list{})
	add("ConcatenateDataset", numbers, counted, counted)
	padded := []any{attrs{"output_shapes": oneScalar}, counted, int64Of(2), list{int64s(2)}, list{int64Of(0)}}
	add("PaddedBatchDataset", padded...)
	add("PaddedBatchDatasetV2", append(padded, filledWith(tensor.Bool, nil, 0))...)
	add("OneShotIterator", numbers, attrs{"dataset_factory": &tfpb.NameAttrList{Name: datasetFunction}})

	named := recipe("IteratorV2", numbers, attrs{"shared_name": "iterator", "container": ""}).output()
	add("MakeIterator", counted, named)
	started := recipe("MakeIterator", counted, named).result(1)
	for _, name := range []string{"IteratorGetNext", "IteratorGetNextSync", "IteratorGetNextAsOptional"} {
		add(name, numbers, started)
	}
	add("IteratorToStringHandle", started)
	for _, version := range []string{"", "V2"} {
		add("IteratorFromStringHandle"+version, recipe("IteratorToStringHandle", started).output())
	}

	word := recipe("TensorDataset", attrs{"output_shapes": oneScalar}, list{text("a")}).output()
	for _, prefix := range []string{"", "Experimental"} {
		add(prefix+"DirectedInterleaveDataset", numbers, counted, list{counted})
		add(prefix+"DenseToSparseBatchDataset", numbers, counted, int64Of(2), filledWith(tensor.Int64, dims{0}, 0))
		add(prefix+"DatasetToTFRecord", word, text("records"), text(""))
	}
	seeds := recipe("AnonymousSeedGenerator", int64Of(1), int64Of(2), filledWith(tensor.Bool, nil, 1)).output()
	add("ShuffleDatasetV2", numbers, counted, int64Of(2), seeds)
	pairs := recipe("TensorDataset", attrs{"output_shapes": append(oneScalar, oneScalar...)}, list{text("a"), int64Of(1)})
	table := recipe("HashTableV2", attrs{"key_dtype": tensor.String, "value_dtype": tensor.Int64})
	add("InitializeTableFromDataset", table.output(), pairs.output())
}
