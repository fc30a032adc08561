package model_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestAKeras3ModelWithoutValuesSuggestsExport(t *testing.T) {
	const objectGraphField = 7
	for attribute, isKeras3 := range map[string]bool{"_inbound_nodes": true, "keras_api": false} {
		folder, meta, _ := writeModel(t)
		objects := protowire.AppendTag(nil, objectGraphField, protowire.BytesType)
		meta.ProtoReflect().SetUnknown(protowire.AppendString(objects, attribute))
		b := sessiontest.New(t)
		b.Session.Close()
		b.Session = status.Must(model.Start(b.Graph, meta, model.Options{Folder: folder}))
		dtype := optest.Attrs{"dtype": tensor.Float32}
		unset := b.Op("VarHandleOp", dtype, optest.Attrs{"shape": tensor.Ranked(tensor.Shape{1}), "shared_name": "w"})
		for output, suggests := range map[graph.Output]bool{
			b.Op("ReadVariableOp", unset, dtype):                isKeras3,
			b.Op("ResourceGather", unset, optest.Int(0), dtype): isKeras3,
			b.Op("StringToNumber", tensor.Scalar("x")):          false,
		} {
			_, err := b.Run(sessiontest.Request(nil, output))
			if err == nil || strings.Contains(err.Error(), "model.export()") != suggests {
				t.Errorf("with %s, %v gave %v", attribute, output, err)
			}
		}
	}
}
