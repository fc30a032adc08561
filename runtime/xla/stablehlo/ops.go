package stablehlo

import (
	"strconv"
	"strings"
	"sync"

	"libtfgo/runtime/xla/mlir"
)

// propertyNames has, for each version of each op of VHLO that is implemented, the names of its attributes in order.
var propertyNames = sync.OnceValue(func() map[string]string {
	const (
		convolution = `batch_group_count feature_group_count input_batch_dimension input_feature_dimension
			input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension kernel_spatial_dimensions
			lhs_dilation output_batch_dimension output_feature_dimension output_spatial_dimensions `
		window = " precision_config rhs_dilation window_reversal window_strides"
		gather = "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims "
	)
	names := map[string]string{}
	for ops, attributes := range map[string]string{
		withoutAttributes + " " + inexactFunctions + ` after_all case create_token dynamic_pad dynamic_reshape if
			optimization_barrier real_dynamic_slice reshape tuple while`: "",
		strings.Join(strings.Fields(inexactFunctions), "_v2 ") + "_v2": "result_accuracy",

		"all_gather all_gather_v2": "all_gather_dim channel_id replica_groups use_global_device_ids",

		"all_reduce all_reduce_v2": "channel_id replica_groups use_global_device_ids",

		"all_to_all all_to_all_v2": "channel_id concat_dimension replica_groups split_count split_dimension",

		"batch_norm_grad batch_norm_inference batch_norm_training": "epsilon feature_index",
		"broadcast":              "broadcast_sizes",
		"broadcast_in_dim":       "broadcast_dimensions",
		"call":                   "callee",
		"cholesky":               "lower",
		"collective_permute":     "channel_id source_target_pairs",
		"compare":                "compare_type comparison_direction",
		"composite composite_v2": "composite_attributes decomposition name version",
		"concatenate get_dimension_size set_dimension_size": "dimension",
		"constant":                 "value",
		"convolution dynamic_conv": convolution + "padding" + window,
		"custom_call": `api_version backend_config call_target_name called_computations has_side_effect operand_layouts
			output_operand_aliases result_layouts`,
		"dot": "precision_config",
		"dot_general": `lhs_batching_dimensions lhs_contracting_dimensions precision_config rhs_batching_dimensions
			rhs_contracting_dimensions`,
		"dot_general_v2": `accumulation_type allow_imprecise_accumulation lhs_batching_dimensions lhs_component_count
			lhs_contracting_dimensions lhs_precision_type num_primitive_operations precision_config rhs_batching_dimensions
			rhs_component_count rhs_contracting_dimensions rhs_precision_type`,
		"dynamic_broadcast_in_dim": "broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions",
		"dynamic_conv_v2":          convolution + window,
		"dynamic_gather":           gather + "start_index_map",
		"dynamic_gather_v2":        gather + "operand_batching_dims start_index_map start_indices_batching_dims",
		"dynamic_iota iota":        "iota_dimension",
		"dynamic_slice":            "slice_sizes",
		"fft":                      "fft_length fft_type",
		"func":                     "arg_attrs function_type res_attrs sym_name sym_visibility",
		"gather":                   gather + "slice_sizes start_index_map",
		"gather_v2":                gather + "operand_batching_dims slice_sizes start_index_map start_indices_batching_dims",
		"get_tuple_element":        "index",
		"map reduce reverse":       "dimensions",
		"pad":                      "edge_padding_high edge_padding_low interior_padding",
		"reduce_precision":         "exponent_bits mantissa_bits",
		"reduce_scatter":           "channel_id replica_groups scatter_dimension use_global_device_ids",
		"reduce_window":            "base_dilations padding window_dilations window_dimensions window_strides",
		"rng_bit_generator":        "rng_algorithm",
		"scatter": `index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims unique_indices
			update_window_dims`,
		"scatter_v2": `index_vector_dim indices_are_sorted input_batching_dims inserted_window_dims
			scatter_dims_to_operand_dims scatter_indices_batching_dims unique_indices update_window_dims`,
		"select_and_scatter": "padding window_dimensions window_strides",
		"slice":              "limit_indices start_indices strides",
		"sort":               "dimension is_stable",
		"transpose":          "permutation",
		"triangular_solve":   "left_side lower transpose_a unit_diagonal",
	} {
		for op := range strings.FieldsSeq(ops) {
			if _, version := splitVersion(op); version == 0 {
				op += "_v1"
			}
			names[op] = attributes
		}
	}
	return names
})

// These ops are an instruction of HLO by the same name, with hyphens. A function may ask for an accuracy, and always
// gets that of the library's own.
const (
	withoutAttributes = `abs add and atan2 bitcast_convert ceil clamp complex convert count_leading_zeros divide
		dynamic_update_slice floor imag is_finite maximum minimum multiply negate not or partition_id popcnt power real
		remainder replica_id round_nearest_afz round_nearest_even select shift_left shift_right_arithmetic
		shift_right_logical sign subtract xor`
	inexactFunctions = "cbrt cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt tan tanh"
)

// splitVersion takes "gather_v2" apart. The version is zero if there is none.
func splitVersion(op string) (name string, version int) {
	at := strings.LastIndex(op, "_v")
	if version, err := strconv.Atoi(op[min(at+2, len(op)):]); at > 0 && err == nil {
		return op[:at], version
	}
	return op, 0
}

func unversioned(op *mlir.Operation) string {
	name, _ := splitVersion(op.Operation)
	return name
}

// kind says how an op becomes instructions. It has at least that many operands and regions.
type kind struct {
	operands, regions int
	translate         func(*site) []value
}

var (
	kindsOnce sync.Once
	// kinds is keyed by the name of an op of VHLO without its version, or else by the dialect and the name.
	kinds map[string]*kind
)

// kindOf returns nil for an op that is not implemented.
func kindOf(op *mlir.Operation) *kind {
	kindsOnce.Do(fillKinds)
	if op.Dialect != "vhlo" {
		return kinds[op.String()]
	}
	if _, isKnown := propertyNames()[op.Operation]; !isKnown {
		return nil
	}
	return kinds[unversioned(op)]
}

func fillKinds() {
	kinds = map[string]*kind{}
	for ops, k := range map[string]*kind{
		withoutAttributes + " " + inexactFunctions: {0, 0, plain},
		"constant": {0, 0, constant}, "compare": {2, 0, compare}, "reduce_precision": {1, 0, reducePrecision},

		"broadcast": {1, 0, prependAxes}, "broadcast_in_dim dynamic_broadcast_in_dim": {1, 0, broadcast},
		"reshape dynamic_reshape": {1, 0, reshape}, "iota dynamic_iota": {0, 0, iotaOf}, "transpose": {1, 0, transpose},
		"reverse": {1, 0, reverse}, "concatenate set_dimension_size": {1, 0, alongDimension}, "slice": {1, 0, slice},
		"dynamic_slice": {1, 0, dynamicSlice}, "real_dynamic_slice": {4, 0, computedSlice}, "pad": {2, 0, pad},
		"dynamic_pad": {5, 0, computedPad}, "gather dynamic_gather": {2, 0, gather}, "scatter": {3, 1, scatter},
		"get_dimension_size": {1, 0, dimensionSize},

		"dot": {2, 0, dot}, "dot_general": {2, 0, generalDot}, "convolution dynamic_conv": {2, 0, convolution},
		"map": {1, 1, mapOver}, "reduce": {2, 1, reduce}, "reduce_window": {2, 1, reduceWindow}, "sort": {1, 1, sort},
		"select_and_scatter": {3, 2, selectAndScatter}, "rng_bit_generator": {1, 0, randomBits}, "fft": {1, 0, fourier},
		"batch_norm_grad batch_norm_inference batch_norm_training": {3, 0, batchNorm}, "cholesky": {1, 0, cholesky},
		"triangular_solve": {2, 0, triangularSolve},

		"call": {0, 0, call}, "composite": {0, 0, composite}, "custom_call": {0, 0, customCall}, "while": {0, 2, while},
		"if": {1, 2, branch}, "case": {1, 1, branch}, "tuple": {0, 0, tuple}, "get_tuple_element": {1, 0, tupleElement},
		"after_all create_token": {0, 0, token},

		"all_reduce": {1, 1, allReduce}, "reduce_scatter": {1, 1, reduceScatter}, "all_gather": {1, 0, allGather},
		"all_to_all": {1, 0, allToAll}, "collective_permute": {1, 0, permute},

		`optimization_barrier builtin.unrealized_conversion_cast sdy.sharding_constraint sdy.reshard sdy.data_flow_edge
			sdy.propagation_barrier`: {0, 0, func(s *site) []value { return s.x }},
		"sdy.sharding_group": {0, 0, func(*site) []value { return nil }},
		"sdy.manual_computation sdy.named_computation": {0, 1, func(s *site) []value {
			return s.inline(&s.op.Regions[0], s.x)
		}},
	} {
		for op := range strings.FieldsSeq(ops) {
			kinds[op] = k
		}
	}
}
