package all

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAShortStringDoesNotHoldItsSource(t *testing.T) {
	const key, sourceSize, rounds = "key", 1 << 20, 16
	padding, oneString := strings.Repeat("x", sourceSize), []tensor.DType{tensor.String}
	padded := func(separator string) *tensor.Tensor { return tensor.Vector(key + separator + padding) }
	first := func(t *tensor.Tensor) string { return tensor.Data[string](t)[0] }
	path := filepath.Join(t.TempDir(), "file")
	for name, cut := range map[string]func(s *optest.Script) string{
		"Substr": func(s *optest.Script) string {
			return first(s.Do("Substr", nil, padded(""), optest.Int(0), optest.Int(3)))
		},
		"StringStrip": func(s *optest.Script) string {
			return first(s.Do("StringStrip", nil, tensor.Scalar(key+strings.Repeat(" ", sourceSize))))
		},
		"StringSplitV2": func(s *optest.Script) string {
			return first(s.All("StringSplitV2", nil, padded(" "), tensor.Scalar(" "))[1])
		},
		"RegexReplace": func(s *optest.Script) string {
			return first(s.Do("RegexReplace", nil, padded(""), tensor.Scalar("x+"), tensor.Scalar("")))
		},
		"DecodeCSV": func(s *optest.Script) string {
			return first(s.All("DecodeCSV", nil, padded(","), optest.List{tensor.Vector(""), tensor.Vector("")})[0])
		},
		"ParseTensor": func(s *optest.Script) string {
			content := protowire.AppendVarint([]byte{byte(len(key))}, sourceSize)
			message := status.Must(proto.Marshal(&tfpb.TensorProto{
				Dtype: tfpb.DataType_DT_STRING, TensorShape: tensor.Ranked(tensor.Shape{2}).Proto(),
				TensorContent: append(content, key+padding...),
			}))
			return first(s.Do("ParseTensor", optest.Attrs{"out_type": tensor.String}, tensor.Scalar(string(message))))
		},
		"RestoreV2": func(s *optest.Script) string {
			prefix, names, whole := tensor.Scalar(path), tensor.Vector("w"), tensor.Vector("")
			s.All("SaveV2", nil, prefix, names, whole, optest.List{tensor.Vector(key, padding)})
			return first(s.Do("RestoreV2", optest.Attrs{"dtypes": oneString}, prefix, names, whole))
		},
		"a vocabulary": func(s *optest.Script) string {
			status.Check(os.WriteFile(path, []byte(key+"\t"+padding), 0o600))
			table := s.Do("HashTableV2", optest.Attrs{"key_dtype": tensor.Int64, "value_dtype": tensor.String})
			columns := optest.Attrs{"key_index": -1, "value_index": 0}
			s.All("InitializeTableFromTextFileV2", columns, table, tensor.Scalar(path))
			return first(s.Do("LookupTableFindV2", nil, table, tensor.Vector[int64](0), tensor.Scalar("")))
		},
	} {
		var kept []string
		before := liveHeap()
		for range rounds {
			t.Run(name, func(t *testing.T) { kept = append(kept, cut(optest.NewScript(t))) })
		}
		if grown := liveHeap() - before; grown > rounds*sourceSize/2 {
			t.Errorf("%s: %d short strings hold %d bytes", name, rounds, grown)
		}
		if got := strings.Join(kept, ""); got != strings.Repeat(key, rounds) {
			t.Errorf("%s gave %.100q", name, got)
		}
	}
}
