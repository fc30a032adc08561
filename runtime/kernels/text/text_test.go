package text

import (
	"math"
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

const invalid = status.InvalidArgument

var (
	word  = tensor.Scalar[string]
	words = tensor.Vector[string]
	longs = tensor.Vector[int64]
)

func TestFormatting(t *testing.T) {
	numbers := tensor.Vector(1.5, -100000, 1e-5, math.Inf(-1), math.NaN())
	Check(t, []Case{
		{Op: "AsString", In: []any{numbers}, Want: List{words("1.500000", "-100000.000000", "0.000010", "-inf", "nan")}},
		{Op: "AsString", Name: "shortest", Attrs: Attrs{"shortest": true, "precision": 5, "width": 6, "fill": "0"},
			In:   []any{numbers},
			Want: List{words("0001.5", "-1e+05", "01e-05", "  -inf", "   nan")}},
		{Op: "AsString", Name: "least width", Attrs: Attrs{"width": math.MinInt64}, In: []any{Ints(25)},
			Want: List{words("25")}},
		{Op: "AsString", Name: "alternate", Attrs: Attrs{"scientific": true, "precision": 0, "fill": "#"},
			In: []any{Floats(25)}, Want: List{words("2.e+01")}},
		{Op: "AsString", Name: "plus", Attrs: Attrs{"width": 3, "fill": "+"}, In: []any{Ints(1, -20)},
			Want: List{words(" +1", "-20")}},
		{Op: "AsString", Name: "complex", Attrs: Attrs{"width": 4, "fill": "-", "precision": 1},
			In: []any{tensor.Scalar(1 + 2i)}, Want: List{word("(1.0 ,2.0 )")}},
		{Op: "AsString", Name: "bool", In: []any{tensor.Vector(true, false)}, Want: List{words("true", "false")}},
		{Op: "AsString", Name: "string", Attrs: Attrs{"width": 2, "fill": "0"}, In: []any{words("a", "abc")},
			Want: List{words(" a", "abc")}},
		{Op: "AsString", Name: "precision", Attrs: Attrs{"precision": 1}, In: []any{Int(1)}, Code: invalid, Says: "int32"},
		{Op: "AsString", Name: "fill", Attrs: Attrs{"fill": "x"}, In: []any{Int(1)}, Code: invalid, Says: `"x"`},
		{Op: "AsString", Name: "too wide", Attrs: Attrs{"width": 1 << 40}, In: []any{Int(1)}, Code: invalid, Says: "exceed"},
		{Op: "StringFormat", Attrs: Attrs{"template": "%s: %s", "summarize": 1}, In: []any{List{word("a\""), Iota(3, 3)}},
			Want: List{word("\"a\\\"\": [[0 ... 2]\n ...\n [6 ... 8]]")}},
		{Op: "StringFormat", Name: "digits", In: []any{List{Floats(0.1, 1.0/3, 1e10)}},
			Want: List{word("[0.1 0.333333343 1e+10]")}},
		{Op: "StringFormat", Name: "count", In: []any{List{Int(1), Int(2)}}, Code: invalid, Says: "1 placeholders for 2"},
		{Op: "StringToNumber", In: []any{words(" +1.5\n", "0x10", "-Infinity", "1e99", "-nan")},
			Want: List{As(tensor.Float32, tensor.Vector(1.5, 16, math.Inf(-1), math.Inf(1), math.NaN()))}},
		{Op: "StringToNumber", Name: "unsigned", Attrs: Attrs{"out_type": tensor.Uint32}, In: []any{word("+4294967295")},
			Want: List{tensor.Scalar[uint32](math.MaxUint32)}},
		{Op: "StringToNumber", Name: "overflow", Attrs: Attrs{"out_type": tensor.Int32}, In: []any{word("2147483648")},
			Code: invalid, Says: "2147483648"},
		{Op: "StringToNumber", Name: "underscore", In: []any{word("0x1_0")}, Code: invalid},
		{Op: "ShardedFilename", In: []any{word("a"), Int(1), Int(20)}, Want: List{word("a-00001-of-00020")}},
		{Op: "ShardedFilename", Name: "vector", In: []any{word("a"), Ints(1), Int(2)}, Code: invalid, Says: "shard"},
		{Op: "ShardedFilespec", In: []any{word("a"), Int(3)}, Want: List{word("a-?????-of-00003")}},
	})
}

func TestJoining(t *testing.T) {
	grid, dash := Shaped(words("a", "b", "c", "d"), 2, 2), Attrs{"separator": "-"}
	shared := words(slices.Repeat([]string{strings.Repeat("x", 1<<24)}, 1<<18)...)
	Check(t, []Case{
		{Op: "StringJoin", Attrs: dash, In: []any{List{word("x"), words("a", "")}}, Want: List{words("x-a", "x-")}},
		{Op: "StringJoin", Name: "shapes", In: []any{List{words("a"), grid}}, Code: invalid, Says: "[1] and [2,2]"},
		{Op: "StringJoin", Name: "too large", In: []any{List{shared}}, Code: status.ResourceExhausted},
		{Op: "ReduceJoin", Attrs: dash, In: []any{grid, Ints(0, -1)}, Want: List{word("a-c-b-d")}},
		{Op: "ReduceJoin", Name: "keep", Attrs: Attrs{"keep_dims": true}, In: []any{grid, Int(0)},
			Want: List{Shaped(words("ac", "bd"), 1, 2)}},
		{Op: "ReduceJoin", Name: "empty", In: []any{Shaped(words(), 2, 0), Int(1)}, Want: List{words("", "")}},
		{Op: "ReduceJoin", In: []any{grid, Int(2)}, Code: status.OutOfRange, Says: "[-2, 2)"},
		{Op: "ReduceJoin", Name: "twice", In: []any{grid, Ints(1, -1)}, Code: invalid, Says: "twice"},
		{Op: "ReduceJoin", Name: "too large", In: []any{shared, Int(0)}, Code: status.ResourceExhausted},
		{Op: "UnsortedSegmentJoin", Attrs: dash, In: []any{grid, Ints(1, 1), Int(2)},
			Want: List{Shaped(words("", "", "a-c", "b-d"), 2, 2)}},
		{Op: "UnsortedSegmentJoin", Name: "range", In: []any{grid, Ints(1, 2), Int(2)}, Code: invalid, Says: "= 2"},
	})
}

func TestHashing(t *testing.T) {
	abc := words("a", "b", "c")
	Check(t, []Case{
		{Op: "StringToHashBucketFast", Attrs: Attrs{"num_buckets": 10}, In: []any{abc}, Want: List{longs(9, 2, 2)}},
		{Op: "StringToHashBucket", Attrs: Attrs{"num_buckets": 10}, In: []any{abc}, Want: List{longs(8, 0, 7)}},
		{Op: "StringToHashBucketStrong", Attrs: Attrs{"num_buckets": 10, "key": []int{98765, 132}}, In: []any{abc},
			Want: List{longs(4, 2, 8)}},
		{Op: "StringToHashBucketStrong", Name: "key", Attrs: Attrs{"num_buckets": 1, "key": []int{1}}, In: []any{abc},
			Code: invalid, Says: "2 elements"},
		{Op: "Fingerprint", In: []any{words(""), word("farmhash64")},
			Want: List{tensor.Of[uint8](tensor.Shape{1, 8}, 0x4f, 0x40, 0x90, 0x2f, 0x3b, 0x6a, 0xe1, 0x9a)}},
		{Op: "Fingerprint", Name: "method", In: []any{abc, word("md5")}, Code: invalid, Says: "md5"},
	})
}

func TestRegularExpressions(t *testing.T) {
	Check(t, []Case{
		{Op: "StaticRegexFullMatch", Attrs: Attrs{"pattern": "a|ab*?"}, In: []any{words("abb", "abc", "ca", "")},
			Want: List{tensor.Vector(true, false, false, false)}},
		{Op: "StaticRegexFullMatch", Name: "malformed", Attrs: Attrs{"pattern": "a)("}, In: []any{word("")},
			Code: invalid, Says: "a)("},
		{Op: "RegexFullMatch", In: []any{word("é"), word(".")}, Want: List{tensor.Scalar(true)}},
		{Op: "RegexFullMatch", Name: "vector", In: []any{word("a"), words("a")}, Code: invalid, Says: "pattern"},
		{Op: "RegexReplace", In: []any{words("abcb", "x"), word("(b)|(z)"), word(`\\\1\2$1`)},
			Want: List{words(`a\b$1c\b$1`, "x")}},
		{Op: "RegexReplace", Name: "empty matches", In: []any{word("aé"), word("a*"), word("-")}, Want: List{word("-é-")}},
		{Op: "RegexReplace", Name: "no such group", In: []any{word("a"), word("a"), word(`\1`)}, Want: List{word("a")}},
		{Op: "StaticRegexReplace", Attrs: Attrs{"pattern": "a", "rewrite": `<\0>`, "replace_global": false},
			In: []any{word("aa")}, Want: List{word("<a>a")}},
	})
}

func TestEditing(t *testing.T) {
	characters, utf8 := Attrs{"unit": "UTF8_CHAR"}, Attrs{"encoding": "utf-8"}
	Check(t, []Case{
		{Op: "StringLength", In: []any{words("", "né")}, Want: List{Ints(0, 3)}},
		{Op: "StringLength", Name: "characters", Attrs: characters, In: []any{word("né")}, Want: List{Int(2)}},
		{Op: "StringLower", In: []any{word("AZÉ@[")}, Want: List{word("azÉ@[")}},
		{Op: "StringLower", Name: "unicode", Attrs: utf8, In: []any{words("ΑΣ", "A\xff\xe2\x82B")},
			Want: List{words("ας", "a\ufffd\ufffdb")}},
		{Op: "StringUpper", Attrs: utf8, In: []any{words("az", "aß")}, Want: List{words("AZ", "ASS")}},
		{Op: "StringUpper", Name: "encoding", Attrs: Attrs{"encoding": "x"}, In: []any{word("")},
			Code: invalid, Says: "utf-8"},
		{Op: "StringStrip", In: []any{word("\t a b\r\n")}, Want: List{word("a b")}},
		{Op: "Substr", In: []any{Shaped(words("abc", "de"), 2, 1), Ints(-2, 2), Ints(1, -1)},
			Want: List{Shaped(words("b", "c", "d", ""), 2, 2)}},
		{Op: "Substr", Name: "characters", Attrs: characters, In: []any{word("éàü"), Ints(-2, 2), Ints(1, 9)},
			Want: List{words("à", "ü")}},
		{Op: "Substr", Name: "range", Attrs: characters, In: []any{word("é"), Int(2), Int(1)}, Code: invalid, Says: "pos 2"},
		{Op: "EncodeBase64", Attrs: Attrs{"pad": true}, In: []any{word("\xfb\xff")}, Want: List{word("-_8=")}},
		{Op: "DecodeBase64", In: []any{words("-_8=", "-_8", "")}, Want: List{words("\xfb\xff", "\xfb\xff", "")}},
		{Op: "DecodeBase64", Name: "alphabet", In: []any{word("+/8=")}, Code: invalid, Says: "web-safe"},
	})
}

func TestSplitting(t *testing.T) {
	grams := func(pad int, widths ...int) Attrs {
		return Attrs{
			"separator": "|", "left_pad": "L", "right_pad": "R", "pad_width": pad, "ngram_widths": widths,
			"preserve_short_sequences": true,
		}
	}
	abc := words("a", "b", "c")
	Check(t, []Case{
		{Op: "StringSplitV2", Name: "no splits", Attrs: Attrs{"maxsplit": 0}, In: []any{words(" a b"), word("")},
			Want: List{nil, words(" a b"), nil}},
		{Op: "StringSplit", In: []any{words("a,,b;", "", "c"), word(",;")},
			Want: List{Shaped(longs(0, 0, 0, 1, 2, 0), 3, 2), abc, longs(3, 2)}},
		{Op: "StringSplit", Name: "empties", Attrs: Attrs{"skip_empty": false}, In: []any{words(",a,", ""), word(",")},
			Want: List{nil, words("", "a", ""), longs(2, 3)}},
		{Op: "StringSplit", Name: "bytes", In: []any{words("abc"), word("")}, Want: List{nil, abc, nil}},
		{Op: "StringSplit", Name: "scalar", In: []any{word("a"), word("")}, Code: invalid, Says: "rank 1"},
		{Op: "StringSplitV2", Attrs: Attrs{"maxsplit": 2}, In: []any{words("a<><>b<>c", ""), word("<>")},
			Want: List{nil, words("a", "", "b<>c", ""), longs(2, 3)}},
		{Op: "StringSplitV2", Name: "spaces", In: []any{words(" a \tb ", " ", "c"), word("")},
			Want: List{nil, abc, longs(3, 2)}},
		{Op: "StringNGrams", Attrs: grams(-1, 2), In: []any{abc, longs(0, 2, 3)},
			Want: List{words("L|a", "a|b", "b|R", "L|c", "c|R"), longs(0, 3, 5)}},
		{Op: "StringNGrams", Name: "short", Attrs: grams(1, 5), In: []any{abc, Ints(0, 1, 1, 3)},
			Want: List{words("L|a|R", "L|b|c|R"), Ints(0, 1, 1, 2)}},
		{Op: "StringNGrams", Name: "splits", Attrs: grams(0, 1), In: []any{abc, Ints(0, 4)},
			Code: invalid, Says: "data_splits[1] = 4"},
		{Op: "StringNGrams", Name: "too large", Attrs: grams(-1, 1<<20), In: []any{abc, Ints(0, 3)},
			Code: status.ResourceExhausted},
	})
}

func TestUnicode(t *testing.T) {
	from := func(encoding, errors string) Attrs { return Attrs{"input_encoding": encoding, "errors": errors} }
	const decode = "UnicodeDecodeWithOffsets"
	Check(t, []Case{
		{Op: decode, Attrs: from("UTF-8", "replace"), In: []any{words("é\xe2\x82a", "")},
			Want: List{longs(0, 3, 3), Ints('é', 0xfffd, 'a'), longs(0, 2, 4)}},
		{Op: decode, Name: "mark", Attrs: from("utf16", "ignore"), In: []any{word("\xff\xfea\x00\x3d\xd8\x0a\xde\x00")},
			Want: List{nil, Ints('a', 0x1f60a), longs(0, 4)}},
		{Op: decode, Name: "multibyte", Attrs: from("Shift_JIS", "strict"), In: []any{word("\x82\xa0a")},
			Want: List{nil, Ints('あ', 'a'), longs(0, 2)}},
		{Op: "UnicodeDecode", Attrs: from("latin1", "strict"), In: []any{word("\x80\xe9")},
			Want: List{longs(0, 2), Ints(0x80, 'é')}},
		{Op: "UnicodeDecode", Name: "strict", Attrs: from("UTF-32-LE", "strict"), In: []any{word("a\x00\x00\x00\x00")},
			Code: invalid, Says: "byte 4"},
		{Op: "UnicodeDecode", Name: "unknown", Attrs: from("x", "strict"), In: []any{word("")},
			Code: invalid, Says: "character set"},
		{Op: "UnicodeTranscode", Attrs: Attrs{"input_encoding": "UTF-8", "output_encoding": "UTF-16-BE",
			"replace_control_characters": true, "replacement_char": 32},
			In: []any{word("\x01\U0001f60a")}, Want: List{word("\x00 \xd8\x3d\xde\x0a")}},
		{Op: "UnicodeEncode", Attrs: Attrs{"output_encoding": "UTF-8"}, In: []any{Ints('é', 0xd800, 'a'), longs(0, 2, 2, 3)},
			Want: List{words("é\ufffd", "", "a")}},
		{Op: "UnicodeEncode", Name: "strict", Attrs: Attrs{"output_encoding": "UTF-32-BE", "errors": "strict"},
			In: []any{Ints(-1), longs(0, 1)}, Code: invalid},
		{Op: "UnicodeScript", In: []any{Ints('a', ',', 'ж', '中', 0x378, -1)}, Want: List{Ints(25, 0, 8, 17, 103, -1)}},
		{Op: "UnicodeScript", Name: "later planes", In: []any{Ints(0x20000, 0x1f600, 0xeffff)},
			Want: List{Ints(17, 0, 103)}},
	})
}
