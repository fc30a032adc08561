package apidef

import (
	"strings"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/op"
)

func TestPut(t *testing.T) {
	for _, c := range []struct{ text, refusal, description, firstInput string }{
		{text: `op {graph_op_name: "Other" summary: "x"}`, firstInput: "x"},
		{text: `op {graph_op_name: "Sub" in_arg {name: "x" rename_to: "left"} description_suffix: "End."}`,
			description: "End.", firstInput: "left"},
		{text: "\ufeffop {\r\ngraph_op_name: 'Sub'\r\ndescription: <<END\r\nSay \"é\".\r\nTwice.\r\nEND\r\n}",
			description: "Say \"é\".\nTwice.", firstInput: "x"},
		{text: "op {\ndescription: <<END\n}", refusal: `line 2 has no line "END"`, firstInput: "x"},
		{text: `op {graph_op_name: "Sub" description: "lost" attr {name: "U"}}`,
			refusal: `no attribute "U"`, firstInput: "x"},
		{text: `op {graph_op_name: "Sub" arg_order: "y"}`, refusal: "arg_order", firstInput: "x"},
	} {
		m := New(&tfpb.OpList{Op: []*tfpb.OpDef{op.Lookup("Sub").OpDef}})
		err := m.Put(c.text)
		if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%q gives %v", c.text, err)
		}
		def := m.Get("Sub")
		if def.Description != c.description || def.InArg[0].RenameTo != c.firstInput || m.Put("") == nil {
			t.Errorf("%q gives %v", c.text, def)
		}
	}
}
