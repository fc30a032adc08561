package main

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
)

func npyFile(version byte, descr, fortran, shape, data string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, fortran, shape)
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))
	if version == 1 {
		length = length[:2]
	}
	return "\x93NUMPY" + string([]byte{version, 0}) + string(length) + header + data
}

func TestNumPyFilesAreReadAndWrittenBack(t *testing.T) {
	plain := func(descr, shape, data string) string { return npyFile(1, "'"+descr+"'", "False", shape, data) }
	for _, c := range []struct{ dtype, file, want, err string }{
		{"bool", plain("|b1", "(2,)", "\x00\x05"), "[false, true]", ""},
		{"int8", plain("|i1", "()", "\xff"), "-1", ""},
		{"int16", plain(">i2", "(2L,)", "\x01\x00\xff\xfe"), "[256, -2]", ""},
		{"uint64", npyFile(2, "'<u8'", "False", "(1,)", "\x01\x00\x00\x00\x00\x00\x00\x80"), "[9223372036854775809]", ""},
		{"half", npyFile(3, "'<f2'", "False", "(1,)", "\x00\x3e"), "[1.5]", ""},
		{"bfloat16", plain("<V2", "(1,)", "\xc0\x3f"), "[1.5]", ""},
		{"float", plain(">f8", "(1,)", "\x3f\xb9\x99\x99\x99\x99\x99\x9a"), "[0.1]", ""},
		{"int32", plain("<f4", "(1,)", "\x00\x00\x00\x40"), "[2]", ""},
		{"complex64", plain(">c8", "()", "\x3f\x80\x00\x00\x40\x00\x00\x00"), `{"re": 1.0, "im": 2.0}`, ""},
		{"uint8", npyFile(1, "'|u1'", "True", "(2, 3)", "\x01\x02\x03\x04\x05\x06"), "[[1, 3, 5], [2, 4, 6]]", ""},
		{
			"string", npyFile(1, "'|S2'", "True", "(2, 2)", "a\x00\x00b\xff\x00\x00\x00"),
			`[["a", {"b64": "/w=="}], ["\u0000b", ""]]`, "",
		},
		{"string", plain(">U2", "(1,)", "\x00\x00\x00\xe9\x00\x00\x00\x00"), `["é"]`, ""},
		{"float", plain("<f4", "(2, 0)", ""), "[[], []]", ""},
		{"float", zipOf(files{"arr_0.npy": plain("|u1", "()", "\x07")}), "7.0", ""},
		{"int32", plain("<f4", "(1, 1)", "\x00\x00\xc0\x3f"), "", "cannot hold 1.5, the element at [0,0]"},
		{"uint64", plain("|i1", "(1,)", "\xff"), "", "cannot hold -1"},
		{"half", plain("<u4", "(1,)", "\x00\x00\x01\x00"), "", "cannot hold 65536"},
		{"float", plain("|S1", "(1,)", "1"), "", "of the type string"},
		{"float", plain("<c8", "()", "12345678"), "", "of the type complex64"},
		{"string", plain("|O", "(1,)", ""), "", "pickled"},
		{"int64", plain("<M8[s]", "(0,)", ""), "", "dates"},
		{"float", npyFile(1, "[('a', '<f4')]", "False", "(0,)", ""), "", "records"},
		{"float", plain("<f4", "(1000000000000,)", "1234"), "", "cut off…needs 4000000000000 bytes, and it has 4"},
		{"float", plain("<f4", "(1,)", "12345"), "", "1 bytes more"},
		{"float", plain("<f4", "(-1,)", ""), "", "header is damaged"},
		{"float", plain("<f4", "(1,)", "")[:20], "", "cut off in its header"},
		{"float", npyFile(4, "'<f4'", "False", "()", ""), "", "version 4"},
		{"float", zipOf(files{"a.npy": "", "b.npy": ""}), "", `"x" is missing…a, b`},
		{"float", zipOf(files{"x.npy": "text"}), "", `the array "x": it is not a .npy file`},
	} {
		t.Run(c.want+c.err, func(t *testing.T) {
			inFolder(t, echo("x "+c.dtype+" *").with("in", c.file))
			if c.err != "" {
				trial{line: "run m in", code: 1, err: c.err}.check(t)
				return
			}
			trial{line: "run m in -o a.npy", out: "-> a.npy"}.check(t)
			trial{line: "run m a.npy -o b.npz", out: "-> b.npz"}.check(t)
			for _, path := range []string{"in", "a.npy", "b.npz"} {
				trial{line: "run m --json " + path, out: `{"x": ` + c.want + "}}"}.check(t)
			}
		})
	}
}

func TestANumPyFileHasAnAlignedHeader(t *testing.T) {
	inFolder(t, echo("x int16 *"))
	tfgo(t, "run m --value x=[1,256] -o x.npy", "")
	header := "\x93NUMPY\x01\x00\x76\x00{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }"
	if got, want := contentsOf("x.npy"), header+strings.Repeat(" ", 127-len(header))+"\n\x01\x00\x00\x01"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
