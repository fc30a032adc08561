package compile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo/hlotest"
)

const (
	unitWindow = "stride: 1 window_dilation: 1 base_dilation: 1"
	byRows     = "dot_dimension_numbers {lhs_contracting_dimensions: 1 rhs_contracting_dimensions: 1}"
	lineImage  = "convolution_dimension_numbers {input_feature_dimension: 2 input_spatial_dimensions: 1 " +
		"kernel_spatial_dimensions: 0" +
		" kernel_input_feature_dimension: 1 kernel_output_feature_dimension: 2 output_feature_dimension: 2 " +
		"output_spatial_dimensions: 1}"
	rowIndexes = "{offset_dims: 1 collapsed_slice_dims: 0 start_index_map: 0 index_vector_dim: 1}"
	pairs      = "a = s32[] parameter; b = s32[] parameter; c = f32[] parameter; d = f32[] parameter;"
)

// A case has the shapes of the parameters x, y and z, the rest of the module, and the arguments and results.
type opcodeCase struct{ parameters, body, arguments, want string }

var opcodeCases = []opcodeCase{
	{"s32[4] s32[4]", "r = s32[4] divide x y", "7 -7 5 -2147483648, 2 2 0 -1", "3 -3 -1 -2147483648"},
	{"s8[4] s8[4]", "r = s8[4] remainder x y", "7 -7 5 -128, 2 2 0 -1", "1 -1 5 0"},
	{"s32[5] s32[5]", "r = s32[5] power x y", "3 2 1 -1 -1, 4 -1 -5 -3 -2", "81 0 1 -1 1"},
	{"s8[3] s8[3]", "r = s8[3] shift-left x y", "1 1 1, 7 8 -1", "-128 0 0"},
	{"s8[2] s8[2]", "r = s8[2] shift-right-logical x y", "-128 -128, 1 8", "64 0"},
	{"u8[2] u8[2]", "r = u8[2] shift-right-arithmetic x y", "128 128, 1 200", "192 255"},
	{"s16[3]", "r = s16[3] count-leading-zeros x", "0 5 -1", "16 13 0"},
	{"s64[2]", "r = s64[2] popcnt x", "5 -1", "2 64"},
	{"f32[5]", "r = s8[5] convert x", "nan 1e9 -inf -2.9 127.5", "0 127 -128 -2 127"},
	{"f64[3]", "r = u32[3] convert x", "-1 5e9 4e9", "0 4294967295 4e9"},
	{"f16[3]", "r = f16[3] round-nearest-afz x", "0.5 -2.5 1.25", "1 -3 1"},
	{"f32[3]", "r = f32[3] sign x", "nan -4 0", "nan -1 0"},
	{"f64[2]", "r = f64[2] cbrt x", "-27 8", "-3 2"},
	{"bf16[2] bf16[2]", "r = bf16[2] add x y", "256 1, 1 1", "256 2"},
	{"f8e5m2[2] f8e5m2[2]", "r = f8e5m2[2] multiply x y", "3 2, 3 2", "8 4"},
	{"f32[3] f32[3]", "r = f32[3] maximum x y", "nan 1 3, 1 nan 2", "nan nan 3"},
	{"f32[4]", "c = f32[] constant 0.5; w = f32[4] broadcast c; h = f32[4] multiply w x; r = f32[4] maximum h x",
		"-4 4 nan -inf", "-2 4 nan -inf"},
	{"f32[2]", "c = f32[] constant 2; w = f32[2] broadcast c; h = f32[2] multiply x w; r = f32[2] maximum x h",
		"-4 4", "-4 8"},
	{"f32[] f32[3] f32[]", "r = f32[3] clamp x y z", "0, -1 1 3, 2", "0 1 2"},
	{"f32[3] f32[3]", "r = pred[3] compare x y | comparison_direction: 'LT' comparison_type: 'TOTALORDER'",
		"-0 inf -1, 0 nan -2", "1 1 0"},
	{"pred[2] pred[2]", "r = pred[2] compare x y | comparison_direction: 'GT'", "1 0, 0 0", "1 0"},
	{"f32[4]", "r = f32[4] reduce-precision x | exponent_bits: 3 mantissa_bits: 1", "1.25 1.75 100 0.01", "1 2 inf 0"},
	{"f32[1] f32[1]", "c = c64[1] complex x y; s = c64[1] multiply c c; i = f32[1] imag s; a = f32[1] abs c; " +
		"r = (f32[1],f32[1]) tuple i a", "3, 4", "24, 5"},
	{"u8[1,2]", "r = u16[1] bitcast-convert x", "1 2", "513"},
	{"f32[]", "r = f32[2,3] iota | dimensions: 1", "0", "0 1 2 0 1 2"},
	{"s32[2,3]", "t = s32[3,2] transpose x | dimensions: [1,0]; r = s32[2,3] reshape t", "1 2 3 4 5 6", "1 4 2 5 3 6"},
	{"s32[5]", "v = s32[5] reverse x | dimensions: 0; " +
		"r = s32[2] slice v | slice_dimensions {start: 1 limit: 5 stride: 2}", "1 2 3 4 5", "4 2"},
	{"s32[2,1] s32[2,0] s32[2,2]", "r = s32[2,3] concatenate x y z | dimensions: 1", "1 2, , 3 4 5 6", "1 3 4 2 5 6"},
	{"s32[3] s32[]", "r = s32[5] pad x y | padding_config {dimensions {edge_padding_low: -1 edge_padding_high: 1 " +
		"interior_padding: 1}}", "1 2 3, 9", "9 2 9 3 9"},
	{"s32[4] u64[]", "r = s32[2] dynamic-slice x y | dynamic_slice_sizes: 2", "1 2 3 4, 1e19", "3 4"},
	{"s32[2,2] s32[2,1] s32[2]", "r = s32[2,2] dynamic-update-slice x y z", "1 2 3 4, 8 9, -5 7", "1 8 3 9"},
	{"f32[3,2] s32[2]", "r = f32[2,2] gather x y | gather_slice_sizes: [1,2] gather_dimension_numbers " + rowIndexes,
		"1 2 3 4 5 6, 9 0", "5 6 1 2"},
	{"f32[2,2] s32[3] f32[3,2]", "r = f32[2,2] scatter x y z @sum | scatter_dimension_numbers " + rowIndexes,
		"1 2 3 4, 1 2 1, 1 2 3 4 5 6", "1 2 9 12"},
	{"f32[2,2] s32[3] f32[3,2]", "r = f32[2,2] scatter x y z @minus | scatter_dimension_numbers " + rowIndexes,
		"1 2 3 4, 1 -1 1, 1 2 3 4 5 6", "1 2 -3 -4"},
	{"f32[2,2] s32[1] f32[1,2]", "r = f32[2,2] scatter x y z @second | scatter_dimension_numbers " + rowIndexes,
		"1 2 3 4, 0, 8 9", "8 9 3 4"},
	{"f32[2,3] f32[]", "r = f32[3] reduce x y @sum | dimensions: 0", "1 2 3 4 5 6, 10", "15 17 19"},
	{"f32[2,3] f32[]", "r = f32[2] reduce x y @sumByDot | dimensions: 1", "1 2 3 4 5 6, 10", "16 25"},
	{"f32[2,0] f32[]", "r = f32[2] reduce x y @max | dimensions: 1", ", 7", "7 7"},
	{"f32[2] f32[2]", "r = f32[2] map x y @minus", "5 7, 1 2", "4 5"},
	{"f32[4] f32[3] f32[]", "r = f32[4] select-and-scatter x y z @ge @sum | window {dimensions {size: 2 " +
		unitWindow + "}}", "1 5 5 2, 1 2 4, 0", "0 3 4 0"},
	{"s32[4] f32[4]", "down:;" + pairs + "e = pred[] compare a b | comparison_direction: 'GT'; main:; " +
		"r = (s32[4],f32[4]) sort x y @down | dimensions: 0",
		"1 2 1 2, 1 2 3 4", "2 2 1 1, 2 4 1 3"},
	{"s32[3,2] f32[3,2]", "gap:;" + pairs + "e = f32[] subtract c d; zero = f32[] constant 0; " +
		"f = pred[] compare e zero | comparison_direction: 'LT'" +
		"; main:; r = (s32[3,2],f32[3,2]) sort x y @gap | dimensions: 0",
		"1 2 3 4 5 6, 3 1 2 1 1 0", "5 6 3 2 1 4, 1 0 2 1 3 1"},
	{"f32[2,3]", "r = (f32[2,2],s32[2,2]) topk x | k: 2 largest: true", "1 3 2 5 5 6", "3 2 6 5, 1 2 2 0"},
	{"s8[2,2] s8[1,2]", "r = s32[2,1] dot x y | " + byRows, "100 100 -1 2, 100 3", "10300 -94"},
	{"c64[1,2] c64[2,2]", "r = c64[1,2] dot x y | " + byRows, "1 2, 3 4 5 6", "11 17"},
	{"f32[2,0] f32[1,0]", "r = f32[2,1] dot x y | " + byRows, ",", "0 0"},
	{"f32[1,3,1] f32[2,1,1]", "r = f32[1,3,1] convolution x y | " +
		"window {dimensions {size: 2 padding_low: 1 window_reversal: true " + unitWindow + "}} " + lineImage,
		"1 2 3, 1 10", "1 12 23"},
	{"c64[1,2,2] c64[2,1,2]", "r = c64[1,2,2] convolution x y | " +
		"feature_group_count: 2 window {dimensions {size: 2 stride: 1 window_dilation: 1 base_dilation: 2}} " + lineImage,
		"1 2 3 4, 1 10 100 1000", "1 20 300 4000"},
	{"f32[2,1] f32[1] f32[1]", "r = (f32[2,1],f32[1],f32[1]) batch-norm-training x y z | feature_index: 1 epsilon: 5",
		"1 5, 2, 0.25", "-1.083333 1.583333, 3, 4"},
	{"f32[2,1] f32[1] f32[2,1]", "one = f32[1] constant 1; four = f32[1] constant 4; " +
		"r = (f32[2,1],f32[1],f32[1]) batch-norm-grad x y one four z | feature_index: 1",
		"-1 5, 2, 1 3", "1.5 -4, 5, 4"},
	{"s32[] f32[]", "r = f32[] conditional x y y @twice @negative", "-3, 4", "-4"},
	{"pred[] f32[]", "r = f32[] conditional x y y @twice @negative", "1, 4", "8"},
	{"(f32[],(s32[2],()))", "e = (s32[2],()) get-tuple-element x | tuple_index: 1; " +
		"r = ((s32[2],()),(f32[],(s32[2],()))) tuple e x", "1, 2 3", "2 3, 1, 2 3"},
	{"f32[2]", "n = s32[] get-dimension-size x | dimensions: 0; r = f32[2] set-dimension-size x n | dimensions: 0",
		"1 2", "1 2"},
	// These are the generators' published results for a key and a counter of zero.
	{"u64[2]", "r = (u64[2],u32[2]) rng-bit-generator x | rng_algorithm: 1", "0 0", "0 1, 0x6b200159p0 0x99ba4efep0"},
	{"u64[3]", "r = (u64[3],u32[4]) rng-bit-generator x | rng_algorithm: 2",
		"0 0 0", "0 1 0, 0x6627e8d5p0 0xe169c58dp0 0xbc57ac4cp0 0x9b00dbd8p0"},
}

func textOf(parameters, body string) string {
	called, entry, found := strings.Cut(body, "main:;")
	if !found {
		called, entry = "", body
	}
	called += "main:;"
	for i, shape := range strings.Fields(parameters) {
		called += fmt.Sprintf("%c = %s parameter;", 'x'+i, shape)
	}
	return called + entry
}

func TestOpcodes(t *testing.T) {
	for _, c := range opcodeCases {
		t.Run(c.body[:min(len(c.body), 40)], func(t *testing.T) {
			expectResults(t, textOf(c.parameters, c.body), arraysOf(c.arguments), arraysOf(c.want))
		})
	}
}

// visitNumbers calls visit with a way to set each integer in a message.
func visitNumbers(message protoreflect.Message, visit func(set func(int64))) {
	for i := range message.Descriptor().Fields().Len() {
		switch field := message.Descriptor().Fields().Get(i); {
		case field.Kind() == protoreflect.Int64Kind && !field.IsList():
			visit(func(n int64) { message.Set(field, protoreflect.ValueOfInt64(n)) })
		case field.Name() == "element_type":
			visit(func(n int64) { message.Set(field, protoreflect.ValueOfInt32(int32(n))) })
		case field.Kind() == protoreflect.Int64Kind && message.Has(field):
			list := message.Mutable(field).List()
			visit(func(n int64) { list.Append(protoreflect.ValueOfInt64(n)) })
			for k := range list.Len() {
				visit(func(n int64) { list.Set(k, protoreflect.ValueOfInt64(n)) })
			}
		case field.Kind() != protoreflect.MessageKind || !message.Has(field):
		case field.IsList():
			for k := range message.Get(field).List().Len() {
				visitNumbers(message.Get(field).List().Get(k).Message(), visit)
			}
		default:
			visitNumbers(message.Get(field).Message(), visit)
		}
	}
}

func TestAlteredModulesRunOrAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []int64{-1 << 63, -2, -1, 0, 1, 2, 3, 4, 11, 1 << 62}
	for _, c := range opcodeCases {
		for range 60 {
			module := hlotest.Module(library + textOf(c.parameters, c.body))
			var setters []func(int64)
			for _, in := range module.Computations[len(module.Computations)-1].Instructions {
				if in.Opcode != "parameter" {
					visitNumbers(in.ProtoReflect(), func(set func(int64)) { setters = append(setters, set) })
				}
			}
			setters[random.IntN(len(setters))](numbers[random.IntN(len(numbers))])
			e, err := Compile(hlotest.Bytes(module), Options{})
			if err == nil {
				err = e.Run(callFor(e, arraysOf(c.arguments)))
				e.Unload()
			}
			if code := status.CodeOf(err); code != status.OK && code != status.InvalidArgument && code != status.Unimplemented {
				t.Fatalf("%v\n%v", err, module.Computations[len(module.Computations)-1])
			}
		}
	}
}
