package parse

import (
	"compress/gzip"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func TestDecodeCSV(t *testing.T) {
	defaults := List{words("d"), Ints()}
	refused := func(record, says string) Case {
		return Case{Op: "DecodeCSV", Name: says, In: []any{word(record), defaults}, Code: invalid, Says: says}
	}
	Check(t, []Case{
		{Op: "DecodeCSV", In: []any{words("\"a,\"\"\r\n\", 1 ", `,"2"`, "\ufeffb,+3"), defaults},
			Want: List{words("a,\"\r\n", "d", "\ufeffb"), Ints(1, 2, 3)}},
		{Op: "DecodeCSV", Name: "options",
			Attrs: Attrs{"field_delim": ";", "use_quote_delim": false, "na_value": "NA", "select_cols": []int{1, 3}},
			In:    []any{words(`x;";y;NA;z`, "x;NA;y;1.5", ";;;"), List{words("d"), Floats(7)}},
			Want:  List{words(`"`, "d", "d"), Floats(7, 1.5, 7)}},
		refused("a,1\r\n", "CR or LF"), refused(`a"b,1`, "cannot hold a quote"),
		refused(`"a"b,1`, "doubled"), refused(`a,"1`, "not closed"),
		refused("a;1", "has 1 fields"), refused("a,", "field 1 of record 0: it is required"),
		refused("a,1.5", `"1.5" is not a valid int32`),
		{Op: "DecodeCSV", Name: "defaults", In: []any{word("1"), List{Ints(1, 2)}}, Code: invalid, Says: "at most one"},
	})
}

func TestDecodeBytes(t *testing.T) {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	status.Must(writer.Write([]byte("hello")))
	status.Check(writer.Close())
	shorts, gz := Attrs{"out_type": tensor.Int16, "little_endian": false}, Attrs{"compression_type": "GZIP"}
	const serialized = "\x08\x07\x12\x04\x12\x02\x08\x02B\x01aB\x01b"
	bigEndian := func(bytes string, want *tensor.Tensor) Case {
		return Case{Op: "DecodeRaw", Name: want.DType().String(), In: []any{word(bytes)}, Want: List{want},
			Attrs: Attrs{"out_type": want.DType(), "little_endian": false}}
	}
	Check(t, []Case{
		bigEndian("0123456789", tensor.Vector[int16](0x3031, 0x3233, 0x3435, 0x3637, 0x3839)),
		bigEndian("0123456789:;", Ints(0x30313233, 0x34353637, 0x38393a3b)),
		bigEndian("01234567", tensor.Vector[int64](0x3031323334353637)),
		{Op: "DecodeRaw", Attrs: shorts, In: []any{word("\x01\x02\x00\x03")}, Want: List{tensor.Vector[int16](258, 3)}},
		{Op: "DecodeRaw", Name: "empty", Attrs: shorts, In: []any{words("")},
			Want: List{tensor.Of[int16](tensor.Shape{1, 0})}},
		{Op: "DecodeRaw", Name: "odd", Attrs: shorts, In: []any{word("abc")}, Code: invalid, Says: "multiple of 2"},
		{Op: "DecodeRaw", Name: "uneven", Attrs: shorts, In: []any{words("ab", "")}, Code: invalid, Says: "element 1"},
		{Op: "DecodePaddedRaw", Attrs: shorts, In: []any{words("\x01", "\x00\x02\x03"), Int(2)},
			Want: List{tensor.Of[int16](tensor.Shape{2, 1}, 256, 2)}},
		{Op: "DecodePaddedRaw", Name: "length", Attrs: shorts, In: []any{word(""), Int(0)}, Code: invalid, Says: "positive"},
		{Op: "DecodeCompressed", Attrs: gz, In: []any{word(packed.String())}, Want: List{word("hello")}},
		{Op: "DecodeCompressed", Name: "damaged", Attrs: gz, In: []any{word("not gzip data")}, Code: status.DataLoss},
		{Op: "SerializeTensor", In: []any{words("a", "b")}, Want: List{word(serialized)}},
		{Op: "ParseTensor", Attrs: Attrs{"out_type": tensor.String}, In: []any{word(serialized)},
			Want: List{words("a", "b")}},
		{Op: "ParseTensor", Name: "dtype", Attrs: Attrs{"out_type": tensor.Int32}, In: []any{word(serialized)},
			Code: invalid, Says: "is string"},
		{Op: "ParseTensor", Name: "damaged", Attrs: Attrs{"out_type": tensor.Int32}, In: []any{word("\x12\x09")},
			Code: invalid, Says: "TensorProto"},
	})
}
