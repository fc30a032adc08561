package savedmodel_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/savedmodel"
	"libtfgo/runtime/session/sessiontest"
	"libtfgo/runtime/status"
	"libtfgo/runtime/tensor"
)

func TestAKeras3ModelWithoutValuesSuggestsExport(t *testing.T) {
	const objectGraphField = 7
	for attribute, isKeras3 := range map[string]bool{"_inbound_nodes": true, "keras_api": false} {
		folder, meta, _ := writeModel(t)
		objects := protowire.AppendTag(nil, objectGraphField, protowire.BytesType)
		meta.ProtoReflect().SetUnknown(protowire.AppendString(objects, attribute))
		b := sessiontest.New(t)
		b.Session.Close()
		b.Session = status.Must(savedmodel.Start(b.Graph, meta, savedmodel.Options{Folder: folder}))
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
