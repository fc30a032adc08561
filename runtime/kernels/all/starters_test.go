package all

import (
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/reshard"
	"libtfgo/runtime/xla/service/servicetest"
)

// neverSucceed lists the ops whose kernels only check and refuse: a session feeds them, or its executor does their
// work.
var neverSucceed = []string{"Placeholder", "PlaceholderV2", "Switch", "RefSwitch", "_SwitchN"}

// starters returns a trial that succeeds for each op that chance seldom satisfies. The search varies it like any other.
func starters() map[string]*trial {
	all := map[string]*trial{}
	add := func(name string, args ...any) { all[name] = recipe(name, args...) }
	for _, family := range []func(adder){
		startContainers, startTensorArrays, startFiles, startTransfers,
		startOptimizers, startRandom, startWindows, startParsers, startRagged,
		startArrays, startQuantized, startPrograms, startCompiled, startDatasets,
	} {
		family(add)
	}
	return all
}

type adder func(name string, args ...any)

var (
	oneFloat   = []tensor.DType{tensor.Float32}
	oneScalar  = []tensor.Partial{tensor.Ranked(nil)}
	noDTypes   = []tensor.DType{}
	unitStride = []int{1, 1, 1, 1}
)

func startContainers(add adder) {
	components, elements := attrs{"component_types": oneFloat}, attrs{"elem_type": tensor.Float32}
	for suffix, stackArgs := range map[string][]any{"": {elements}, "V2": {elements, int32Of(-1)}} {
		add("StackPop"+suffix, elements,
			recipe("StackPush"+suffix, recipe("Stack"+suffix, stackArgs...).output(), floats(2)).result(0))
		empty := recipe("FIFOQueue"+suffix, components, attrs{"shapes": oneScalar}).output()
		add("QueueEnqueue"+suffix, empty, list{floats()})
		add("QueueEnqueueMany"+suffix, empty, list{floats(3)})
		queue := recipe("QueueEnqueueMany"+suffix, empty, list{floats(3)}).result(0)
		add("QueueDequeue"+suffix, components, queue)
		add("QueueDequeueMany"+suffix, components, queue, int32Of(2))
		add("QueueDequeueUpTo"+suffix, components, queue, int32Of(2))
		table := recipe("HashTable"+suffix, attrs{"key_dtype": tensor.String, "value_dtype": tensor.Int64}).output()
		add("InitializeTable"+suffix, table, texts("a", "1"), int64s(1, 2))
		add("InitializeTableFromTextFile"+suffix, fileOf("words", "a\t1\nb\t2\n"),
			attrs{"key_index": 0, "value_index": 1}, table, text("words"))
		filled := recipe("InitializeTable"+suffix, table, texts("a", "1"), int64s(1, 2)).result(0)
		add("LookupTableFind"+suffix, filled, texts("a", ""), int64Of(0))
		pairs := attrs{"key_dtype": tensor.Int64, "value_dtype": tensor.Float32}
		mutable := recipe("MutableHashTable"+suffix, pairs).output()
		add("LookupTableInsert"+suffix, mutable, int64s(1, 2), floats(2))
		add("LookupTableImport"+suffix, mutable, int64s(1, 2), floats(2))
		add("LookupTableExport"+suffix, attrs{"Tkeys": tensor.String, "Tvalues": tensor.Int64}, filled)
	}
	add("ConsumeMutexLock", recipe("MutexLock", recipe("MutexV2").output()).output())

	ofFloats := attrs{"element_dtype": tensor.Float32}
	rows := recipe("TensorListFromTensor", floats(3, 2), int32s(2)).output()
	add("TensorListStack", ofFloats, rows, int32s(2))
	add("TensorListGather", ofFloats, rows, int32s(2, 0), int32s(2))
	add("TensorListGetItem", ofFloats, rows, int32Of(1), int32s(2))
	add("TensorListPopBack", ofFloats, rows, int32s(2))
	add("TensorListConcat", ofFloats, rows)
	add("TensorListConcatV2", ofFloats, rows, int32s(2), int64s(2, 2, 2))
	add("TensorListConcatLists", ofFloats, rows, rows)
	add("OptionalGetValue", attrs{"output_types": oneFloat, "output_shapes": oneScalar},
		recipe("OptionalFromValue", list{floats()}).output())
	add("MutableDenseHashTableV2", attrs{"value_dtype": tensor.Float32, "initial_num_buckets": 4}, int64Of(0), int64Of(-1))
	add("TensorListPushBackBatch", recipe("Pack", list{rows, rows}).output(), floats(2, 2))
	entries := recipe("TensorMapInsert", recipe("EmptyTensorMap").output(), int32Of(1), floats(2)).output()
	add("TensorMapErase", attrs{"value_dtype": tensor.Float32}, entries, int32Of(1))
	add("TensorMapLookup", attrs{"value_dtype": tensor.Float32}, entries, int32Of(1))
	add("TensorMapStackKeys", attrs{"key_dtype": tensor.Int32}, entries)
}

func startTensorArrays(add adder) {
	ofFloats, flow := attrs{"dtype": tensor.Float32}, floats()
	for _, suffix := range []string{"", "V2", "V3"} {
		empty := recipe("TensorArray"+suffix, ofFloats, int32Of(2)).output()
		full := recipe("TensorArrayScatter"+suffix, empty, int32s(0, 1), floats(2, 3), flow).result(0)
		add("TensorArrayWrite"+suffix, empty, int32Of(1), floats(2), flow)
		add("TensorArrayScatter"+suffix, empty, int32s(0, 1), floats(2, 3), flow)
		add("TensorArraySplit"+suffix, empty, floats(4, 2), int64s(2, 2), flow)
		add("TensorArrayRead"+suffix, ofFloats, full, int32Of(1), flow)
		add("TensorArrayGather"+suffix, ofFloats, full, int32s(1, 0), flow)
		add("TensorArrayConcat"+suffix, ofFloats, full, flow)
		add("TensorArraySize"+suffix, full, flow)
		add("TensorArrayClose"+suffix, full)
		if suffix == "" {
			full = recipe("TensorArrayV2", ofFloats, int32Of(2)).output() // The first TensorArrayGrad takes no reference.
		}
		add("TensorArrayGrad"+suffix, attrs{"source": "a"}, full, flow)
	}
}

func fileOf(name, contents string) *trial { return recipe("WriteFile", text(name), text(contents)) }

func startFiles(add adder) {
	add("ReadFile", fileOf("words", "a"), text("words"))
	saved := recipe("SaveV2", text("saved"), texts("a"), texts(""), list{floats(2, 2)})
	ofFloats := attrs{"dt": tensor.Float32}
	add("SaveV2", text("part"), texts("a"), texts("4 2 0,2:-"), list{floats(2, 2)})
	add("RestoreV2", saved, attrs{"dtypes": oneFloat}, text("saved"), texts("a"), texts(""))
	add("Restore", saved, ofFloats, text("saved"), text("a"))
	add("RestoreSlice", saved, ofFloats, text("saved"), text("a"), text("2 2 0,1:-"))
	add("MergeV2Checkpoints", saved, texts("saved"), text("merged"))

	writer := recipe("CreateSummaryFileWriter", recipe("SummaryWriter").output(),
		text("logs"), int32Of(1), int32Of(1), text("")).result(0)
	add("CloseSummaryWriter", writer)
	add("FlushSummaryWriter", writer)
	add("WriteScalarSummary", writer, int64Of(1), text("a"), floats())
	add("WriteHistogramSummary", writer, int64Of(1), text("a"), floats(3))
	add("WriteSummary", writer, int64Of(1), floats(3), text("a"), text(""))
}

func startTransfers(add adder) {
	const device = "/job:localhost/replica:0/task:0/device:CPU:0"
	key := attrs{"tensor_name": "a", "send_device": device, "recv_device": device, "send_device_incarnation": 1}
	for _, prefix := range []string{"", "_", "_Host"} {
		add(prefix+"Send", key, floats(2))
		add(prefix+"Recv", key, attrs{"tensor_type": tensor.Float32}, recipe("Send", key, floats(2)))
	}
	one, two := int32Of(1), int32Of(2)
	sum, ofFloats := attrs{"merge_op": "Add", "final_op": "Div"}, attrs{"T": tensor.Float32}
	group := func(size int) attrs { return attrs{"group_size": size, "group_key": 1, "instance_key": 1} }
	shape := attrs{"shape": tensor.Ranked(dims{2})}
	add("CollectiveReduce", group(1), sum, attrs{"subdiv_offsets": []int{0}}, floats(2))
	add("CollectiveGather", group(1), shape, floats(2))
	add("CollectiveBcastSend", group(1), shape, floats(2))
	add("CollectiveBcastRecv", group(2), shape, ofFloats, peer(recipe("CollectiveBcastSend", group(2), shape, floats(2))))
	add("CollectiveReduceV2", sum, floats(2), one, one, one, list{})
	add("CollectiveGatherV2", floats(2), one, one, one, list{})
	add("CollectiveAllToAllV2", floats(1, 2), one, one, one, list{})
	add("CollectiveBcastSendV2", floats(2), one, one, one)
	add("CollectiveBcastRecvV2", ofFloats, two, one, one, int32s(2),
		peer(recipe("CollectiveBcastSendV2", floats(2), two, one, one)))
}

// startOptimizers gives each update variables and a gradient of one shape, and scalars for the rest.
func startOptimizers(add adder) {
	for _, signature := range registeredSignatures() {
		if !strings.Contains(signature.Name, "Apply") {
			continue
		}
		var args []any
		for _, arg := range signature.InputArg {
			o, named := map[string]operand{
				"grad": floats(2, 3), "delta": floats(2, 3), "indices": int32s(1, 0),
				"global_step": int64Of(1), "lr_power": filledWith(tensor.Float32, nil, -1),
			}[arg.Name]
			switch {
			case arg.IsRef:
				o = filledWith(tensor.Float32.Ref(), dims{2, 3}, 1, 2)
			case tensor.DType(arg.Type) == tensor.Resource:
				o = variable(2, 3)
			case !named:
				o = floats()
			}
			args = append(args, o)
		}
		add(signature.Name, args...)
	}
}

func startRandom(add adder) {
	state, philox, shape := recipe("AssignVariableOp", variable(3), int64s(1, 2, 3)).result(0), int64Of(1), int64s(2, 3)
	add("StatefulStandardNormal", state, shape)
	for _, name := range []string{
		"StatefulStandardNormalV2", "StatefulTruncatedNormal", "StatefulUniform", "StatefulUniformFullInt",
	} {
		add(name, state, philox, shape)
	}
	add("StatefulUniformInt", state, philox, shape, int64Of(0), int64Of(5))
	add("StatefulRandomBinomial", state, philox, shape, floats(), filledWith(tensor.Float32, nil, 3))
	add("RngSkip", state, philox, int64Of(2))
	add("RngReadAndSkip", state, int32Of(1), filledWith(tensor.Uint64, nil, 2))
	add("StatelessRandomGammaV3", shape, filledWith(tensor.Uint64, dims{1}, 1),
		filledWith(tensor.Uint64, dims{2}, 1), int32Of(1), floats(3))
	add("StatelessRandomPoisson", attrs{"dtype": tensor.Int32}, shape, int32s(1, 2), floats(3))
	add("LogUniformCandidateSampler", attrs{"num_true": 1, "num_sampled": 2, "unique": true, "range_max": 5},
		filledWith(tensor.Int64, dims{2, 1}, 1))
	image, box := int32s(9, 9, 3), filledWith(tensor.Float32, dims{1, 1, 4}, 0, 0, 1, 1)
	add("SampleDistortedBoundingBox", image, box)
	add("SampleDistortedBoundingBoxV2", image, box, floats())
	add("StatelessSampleDistortedBoundingBox", image, box, floats(), int32s(1, 2))
}

func startWindows(add adder) {
	image, pooled, filter, window := floats(1, 4, 4, 2), floats(1, 2, 2, 2), floats(3, 3, 2, 1), int32s(1, 2, 2, 1)
	valid, sliding := attrs{"padding": "VALID"}, attrs{"padding": "VALID", "strides": unitStride}
	add("MaxPoolV2", valid, image, window, window)
	add("MaxPoolGradV2", valid, image, pooled, pooled, window, window)
	add("MaxPoolGradGradV2", valid, image, pooled, image, window, window)
	ratio, bounds := attrs{"pooling_ratio": []float32{1, 1.5, 1.5, 1}}, int64s(0, 2, 4)
	add("FractionalAvgPool", ratio, image)
	add("FractionalMaxPool", ratio, image)
	add("FractionalAvgPoolGrad", int64s(1, 4, 4, 2), pooled, bounds, bounds)
	add("FractionalMaxPoolGrad", image, pooled, pooled, bounds, bounds)
	add("DepthwiseConv2dNativeBackpropInput", sliding, int32s(1, 4, 4, 2), filter, pooled)
	add("DepthwiseConv2dNativeBackpropFilter", sliding, image, int32s(3, 3, 2, 1), pooled)
	add("Conv2DBackpropFilter", sliding, image, int32s(3, 3, 2, 2), pooled)
	add("Conv2DBackpropInput", sliding, int32s(1, 4, 4, 2), floats(3, 3, 2, 2), pooled)
	add("Conv2D", sliding, image, filter)
	add("Conv2DBackpropFilterV2", sliding, image, floats(3, 3, 2, 2), pooled)
	add("Conv2DBackpropInputV2", sliding, image, floats(3, 3, 2, 2), pooled)
	add("MaxPoolGrad", sliding, attrs{"ksize": []int{1, 3, 3, 1}}, image, pooled, pooled)
	add("Dilation2DBackpropInput", sliding, attrs{"rates": unitStride}, image, floats(3, 3, 2), pooled)
	add("Dilation2DBackpropFilter", sliding, attrs{"rates": unitStride}, image, floats(3, 3, 2), pooled)
	add("ImageProjectiveTransformV2", attrs{"interpolation": "BILINEAR"}, image, floats(1, 8), int32s(3, 3))
	add("ImageProjectiveTransformV3", attrs{"interpolation": "NEAREST"}, image, floats(1, 8), int32s(3, 3), floats())
	cube, shrunk, cubeSizes := floats(1, 3, 3, 3, 2), floats(1, 2, 2, 2, 2), int32s(1, 3, 3, 3, 2)
	inDepth, cubeWindow := attrs{"padding": "VALID", "strides": []int{1, 1, 1, 1, 1}}, attrs{"ksize": []int{1, 2, 2, 2, 1}}
	add("Conv3DBackpropInputV2", inDepth, cubeSizes, floats(2, 2, 2, 2, 2), shrunk)
	add("Conv3DBackpropFilterV2", inDepth, cube, int32s(2, 2, 2, 2, 2), shrunk)
	add("AvgPool3DGrad", inDepth, cubeWindow, cubeSizes, shrunk)
	add("AvgPoolGrad", sliding, attrs{"ksize": []int{1, 3, 3, 1}}, int32s(1, 4, 4, 2), pooled)
	paddings, mirror := filledWith(tensor.Int32, dims{4, 2}, 0, 0, 1, 1, 1, 1, 0, 0), attrs{"mode": "REFLECT"}
	add("FusedPadConv2D", sliding, mirror, image, paddings, filter)
	add("FusedResizeAndPadConv2D", sliding, mirror, image, int32s(3, 3), paddings, filter)
	fused := attrs{"fused_ops": []string{"BiasAdd", "Relu"}, "num_args": 1}
	add("_FusedConv2D", sliding, fused, image, filter, list{floats(1)}, list{})
	add("_FusedDepthwiseConv2dNative", sliding, fused, image, filter, list{floats(2)})
	add("_FusedMatMul", fused, floats(2, 3), floats(3, 2), list{floats(2)})
	for _, name := range []string{"CTCLoss", "CTCLossV2"} {
		add(name, floats(4, 1, 3), filledWith(tensor.Int64, dims{2, 2}, 0, 0, 0, 1), int32s(1, 1), int32s(4))
	}
}

func startParsers(add adder) {
	const (
		feature  = "\x0a\x0d\x0a\x01a\x12\x08\x12\x06\x0a\x04\x00\x00\x80\x3f" // The float 1, under the key "a".
		example  = "\x0a\x0f" + feature
		sequence = example + "\x12\x11\x0a\x0f\x0a\x01a\x12\x0a\x0a\x08\x12\x06\x0a\x04\x00\x00\x80\x3f"
		bitmap   = "BM\x3a\x00\x00\x00\x00\x00\x00\x00\x36\x00\x00\x00" +
			"\x28\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x18\x00"
	)
	none, defaults := texts(), list{floats()}
	features := attrs{"sparse_types": oneFloat, "dense_shapes": oneScalar}
	add("ParseExample", features, texts(example), none, list{text("a")}, list{text("1")}, defaults)
	add("ParseSingleExample", features,
		attrs{"num_sparse": 1, "sparse_keys": []string{"a"}, "dense_keys": []string{"b"}}, text(example), defaults)
	add("ParseExampleV2", features,
		attrs{"num_sparse": 1, "ragged_value_types": oneFloat, "ragged_split_types": []tensor.DType{tensor.Int64}},
		texts(example), none, texts(","), texts("1"), texts("a"), defaults)
	steps := attrs{
		"Nfeature_list_dense": 1, "feature_list_dense_types": oneFloat,
		"feature_list_dense_shapes": oneScalar, "context_dense_shapes": oneScalar,
	}
	add("ParseSequenceExample", steps, attrs{
		"Ncontext_dense": 1, "context_dense_keys": []string{"a"},
		"feature_list_dense_keys": []string{"a"}, "context_sparse_keys": []string{},
		"feature_list_sparse_keys": []string{}, "feature_list_dense_missing_assumed_empty": []string{},
	}, texts(sequence), none, defaults)
	add("ParseSequenceExampleV2", steps, texts(sequence), none, none, texts("a"),
		none, none, texts("a"), none, filledWith(tensor.Bool, dims{1}, 0), defaults)
	add("ParseSingleSequenceExample", steps, text(sequence), none,
		list{}, list{text("a")}, list{}, list{text("a")}, defaults, text(""))
	pixels := filledWith(tensor.Uint8, dims{9, 17, 3}, 1, 2, 200)
	photo, drawing := recipe("EncodeJpeg", pixels).output(), recipe("EncodePng", pixels).output()
	// A compressor for each image would be too much heap.
	add("EncodePng", filledWith(tensor.Uint8, dims{400, 1, 1, 1}, 1, 2))
	add("DecodeAndCropJpeg", photo, int32s(1, 2, 7, 5))
	add("ExtractJpegShape", photo)
	for _, name := range []string{"DecodeJpeg", "DecodePng", "DecodeGif", "DecodeImage"} {
		add(name, drawing)
	}
	add("DecodeWav", recipe("EncodeWav", floats(3, 2), int32Of(8000)).output())
	add("DecodeBmp", text(bitmap+strings.Repeat("\x00", 28)))
	add("Fingerprint", floats(2, 2), text("farmhash64"))
	utf8 := attrs{"input_encoding": "UTF-8"}
	add("UnicodeDecode", utf8, texts("é\xff", "a"))
	add("UnicodeDecodeWithOffsets", utf8, texts("é\xff", "a"))
	add("UnicodeEncode", attrs{"output_encoding": "UTF-8"}, int32s(65, 233, 7), int64s(0, 1, 3))
	add("UnicodeTranscode", utf8, attrs{"output_encoding": "UTF-16-BE"}, texts("é\xff", "a"))
}

func startRagged(add adder) {
	splits, union := int64s(0, 1, 3), attrs{"set_operation": "union"}
	indices, values, shape := filledWith(tensor.Int64, dims{2, 2}, 0, 0, 1, 1), int64s(1, 2), int64s(2, 2)
	dense := filledWith(tensor.Int64, dims{2, 2}, 1, 2, 3)
	add("DenseToDenseSetOperation", union, dense, dense)
	add("DenseToSparseSetOperation", union, dense, indices, values, shape)
	add("SparseToSparseSetOperation", union, indices, values, shape, indices, values, shape)
	for _, name := range []string{"SparseSparseMaximum", "SparseSparseMinimum", "EditDistance"} {
		add(name, indices, values, shape, indices, values, shape)
	}
	for _, name := range []string{
		"SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv",
		"SparseTensorDenseMatMul", "SparseTensorDenseAdd",
	} {
		add(name, indices, floats(2), shape, floats(2, 2))
	}
	add("SparseConcat", attrs{"concat_dim": 1}, list{indices, indices}, list{values, values}, list{shape, shape})
	add("SparseCrossHashed", list{indices}, list{values}, list{shape},
		list{dense}, int64Of(7), filledWith(tensor.Bool, nil, 1), int64s(1, 2))
	add("RaggedCountSparseOutput", attrs{"binary_output": false}, splits, int64s(1, 2, 1), floats(3))
	add("RaggedTensorFromVariant", attrs{"input_ragged_rank": 0, "output_ragged_rank": 1, "Tvalues": tensor.Float32},
		recipe("RaggedTensorToVariant", attrs{"batched_input": true}, list{splits}, floats(3)).output())
	add("RaggedTensorToSparse", list{splits}, floats(3))
	add("RaggedTensorToTensor", attrs{"row_partition_types": []string{"ROW_SPLITS"}},
		int64s(-1, -1), floats(3), floats(), list{splits})
	add("RaggedCross", attrs{
		"input_order": "RSD", "hashed_output": false, "num_buckets": 0, "hash_key": 1,
		"out_values_type": tensor.String, "out_row_splits_type": tensor.Int64,
	}, list{int64s(1, 2, 3)}, list{splits}, list{indices}, list{values}, list{shape}, list{dense})
}

func startArrays(add adder) {
	add("Einsum", attrs{"equation": "ab,bc->ac"}, list{floats(2, 3), floats(3, 2)})
	margins := filledWith(tensor.Int32, dims{2, 2}, 0)
	add("BatchToSpace", attrs{"block_size": 2}, floats(4, 1, 1, 2), margins)
	add("SpaceToBatch", attrs{"block_size": 2}, floats(1, 2, 2, 2), margins)
	for _, name := range []string{"MatrixDiagV2", "MatrixDiagV3"} {
		add(name, floats(2, 3), int32s(0, 1), int32Of(-1), int32Of(-1), floats())
	}
}

func startQuantized(add adder) {
	bytes := func(shape ...int) operand { return filledWith(tensor.QUint8, shape, 1, 200, 7) }
	image, words := bytes(1, 4, 4, 2), filledWith(tensor.QInt32, dims{2, 3}, 1, -70000, 9)
	low, high := filledWith(tensor.Float32, nil, -1), filledWith(tensor.Float32, nil, 2)
	toBytes, toWords := attrs{"out_type": tensor.QUint8}, attrs{"out_type": tensor.QInt32}
	sliding := attrs{"padding": "SAME", "strides": unitStride}
	add("QuantizedMatMul", bytes(2, 3), bytes(3, 2), low, high, low, high)
	add("QuantizedConv2D", sliding, image, bytes(3, 3, 2, 2), low, high, low, high)
	add("QuantizedBiasAdd", toWords, image, bytes(2), low, high, low, high)
	add("QuantizedAdd", image, bytes(2), low, high, low, high)
	add("QuantizedMul", image, bytes(2), low, high, low, high)
	add("QuantizedMaxPool", sliding, attrs{"ksize": []int{1, 2, 2, 1}}, image, low, high)
	add("QuantizedAvgPool", sliding, attrs{"ksize": []int{1, 2, 2, 1}}, image, low, high)
	add("QuantizedConcat", int32Of(1), list{image, image}, list{low, low}, list{high, floats()})
	add("QuantizedResizeBilinear", image, int32s(3, 5), low, high)
	add("QuantizedInstanceNorm", image, low, high)
	add("QuantizedBatchNormWithGlobalNormalization", toWords,
		attrs{"variance_epsilon": float32(2), "scale_after_normalization": true}, image, low, high,
		bytes(2), low, high, bytes(2), low, high, bytes(2), low, high, bytes(2), low, high)
	add("Requantize", toBytes, words, low, high, low, high)
}

func startPrograms(add adder) {
	key := operand{dtype: tensor.String, numbers: []int{0}, made: func(a *attempt) *tensor.Tensor {
		cache, array := reshard.NewCache(servicetest.New(1, 0)), hlo.Array(tensor.Float32, 2, 3)
		status.Check(reshard.Attach(a.env.Resources, cache))
		negate := servicetest.Compile(cache.Service, "negate", array, array)
		return status.Must(cache.Insert(negate, negate, negate)).Tensor()
	}}
	add("TPUExecute", attrs{"Tresults": oneFloat}, list{floats(2, 3)}, key)
	matrix := recipe("AssignVariableOp", variable(2, 3), floats(2, 3)).result(0)
	add("TPUExecuteAndUpdateVariables",
		attrs{"Tresults": noDTypes, "device_var_reads_indices": []int{0}, "device_var_updates_indices": []int{0}},
		list{matrix}, key)
	add("TPUReshardVariables", list{matrix}, key,
		recipe("VarHandleOp", attrs{"dtype": tensor.String, "shape": tensor.Partial{}}).output())
}
