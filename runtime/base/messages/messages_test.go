package messages

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
)

func TestWhatNoReaderTakesIsNotWritten(t *testing.T) {
	for says, m := range map[string]proto.Message{
		"TensorProto: it has 2147491840 bytes": &tfpb.TensorProto{
			StringVal: slices.Repeat([][]byte{make([]byte, 1<<20)}, 1<<11),
		},
		"UTF-8": &tfpb.NameAttrList{Name: "caf\xe9"},
	} {
		if _, err := Marshal(m); status.CodeOf(err) != status.InvalidArgument || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestNestingOfText(t *testing.T) {
	nested := func(open, end string, depth int) string {
		return strings.Repeat(open, depth) + strings.Repeat(end, depth)
	}
	const deep = limits.MessageNesting + 1
	for name, c := range map[string]struct {
		text    string
		refused bool
	}{
		"at the limit":           {nested("a{", "}", deep-1), false},
		"braces":                 {nested("a{", "}", deep), true},
		"angles in lists":        {nested("a:[<", ">]", deep), true},
		"closed only in strings": {nested(`a{b:"\"}" c:'}\\' `, "}", deep), true},
		"closed only in remarks": {nested("a{#}\\\n", "}", deep), true},
		"in a string":            {`name:"\"` + nested("{", "", deep) + `"`, false},
		"in a remark":            {"\ufeff# it's " + nested("{", "", deep), false},
		"side by side":           {nested("a{}", "", deep), false},
	} {
		err := UnmarshalText([]byte(c.text), &tfpb.NodeDef{}, prototext.UnmarshalOptions{DiscardUnknown: true})
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "nested more than 10000") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// Binary messages are left to package protobuf, so its limit must be the one that is stated.
func TestNestingOfBinaryMessages(t *testing.T) {
	for depth, refused := range map[int]bool{limits.MessageNesting: false, limits.MessageNesting + 2: true} {
		var m *tfpb.TensorProto
		for range depth / 2 {
			variant := &tfpb.VariantTensorDataProto{}
			if m != nil {
				variant.Tensors = []*tfpb.TensorProto{m}
			}
			m = &tfpb.TensorProto{VariantVal: []*tfpb.VariantTensorDataProto{variant}}
		}
		const unknownField = 1000
		groups := slices.Concat(slices.Repeat(protowire.AppendTag(nil, unknownField, protowire.StartGroupType), depth),
			slices.Repeat(protowire.AppendTag(nil, unknownField, protowire.EndGroupType), depth))
		for _, data := range [][]byte{status.Must(Marshal(m)), groups} {
			if err := proto.Unmarshal(data, &tfpb.TensorProto{}); (err != nil) != refused {
				t.Errorf("%d deep: got %v", depth, err)
			}
		}
	}
}
