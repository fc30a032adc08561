package limits_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"os"
	"runtime"
	"testing"

	"github.com/syndtr/goleveldb/leveldb/opt"
	"github.com/syndtr/goleveldb/leveldb/table"
	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/internal/race"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
	"libtfgo/runtime/xla/compile"
	"libtfgo/runtime/xla/hlo/hlotest"
)

func parsed[M proto.Message](message M, format string, args ...any) M {
	status.Check(prototext.Unmarshal(fmt.Appendf(nil, format, args...), message))
	return message
}

// runGraph imports a graph, and fetches its node "out".
func runGraph(b *sessiontest.Builder, format string, args ...any) error {
	if _, err := b.Import(parsed(&tfpb.GraphDef{}, format, args...), graph.ImportOptions{}); err != nil {
		return err
	}
	return fetch(b, b.Node("out").Out(0))
}

func fetch(b *sessiontest.Builder, output graph.Output) error {
	_, err := b.Run(session.Run{Request: graph.Request{Fetches: []graph.Output{output}}})
	return err
}

// claimedSize times itself is too many elements for a limit of a gigabyte, and few enough for limits.ImagePixels.
const claimedSize = 23_000

var claimedShape = fmt.Sprintf("{dim {size: %d} dim {size: %[1]d}}", claimedSize)

func constant(dtype, values string) func(*testing.T, *sessiontest.Builder) error {
	return func(_ *testing.T, b *sessiontest.Builder) error {
		return runGraph(b, `node {name: "out" op: "Const" attr {key: "dtype" value {type: %s}}
			attr {key: "value" value {tensor {dtype: %[1]s tensor_shape %s %s}}}}`, dtype, claimedShape, values)
	}
}

func checkpointOf(dtype tensor.DType, size int) func(*testing.T, *sessiontest.Builder) error {
	return func(t *testing.T, b *sessiontest.Builder) error {
		var index bytes.Buffer
		prefix, writer := t.TempDir()+"/claim", table.NewWriter(&index, &opt.Options{Compression: opt.NoCompression})
		b.Check(writer.Append(nil, status.Must(proto.Marshal(&tfpb.BundleHeaderProto{NumShards: 1}))))
		b.Check(writer.Append([]byte("x"), status.Must(
			proto.Marshal(parsed(&tfpb.BundleEntryProto{}, "dtype: %d shape %s size: %d", dtype, claimedShape, size)))))
		b.Check(writer.Close())
		b.Check(os.WriteFile(prefix+".index", index.Bytes(), 0o600))
		b.Check(os.WriteFile(prefix+".data-00000-of-00001", make([]byte, 64), 0o600))
		return fetch(b, b.Op("RestoreV2", tensor.Scalar(prefix), tensor.Vector("x"), tensor.Vector(""),
			optest.Attrs{"dtypes": []tensor.DType{dtype}}))
	}
}

// imageOf decodes a file of one pixel, after claim has rewritten its header.
func imageOf(
	encode func(*bytes.Buffer, image.Image) error, claim func(file []byte),
) func(*testing.T, *sessiontest.Builder) error {
	return func(_ *testing.T, b *sessiontest.Builder) error {
		var file bytes.Buffer
		b.Check(encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1))))
		claim(file.Bytes())
		return fetch(b, b.Op("DecodeImage", tensor.Scalar(file.String())))
	}
}

const manyOutputs = `name: "out" op: "Unpack" input: "x" attr {key: "T" value {type: DT_FLOAT}}
	attr {key: "num" value {i: 1000000}}`

var claims = map[string]func(*testing.T, *sessiontest.Builder) error{
	"a constant of floats":         constant("DT_FLOAT", "float_val: 1"),
	"a constant of strings":        constant("DT_STRING", `string_val: "a"`),
	"a constant of packed strings": constant("DT_STRING", `tensor_content: "\001a"`),
	"a constant of variants":       constant("DT_VARIANT", ""),
	"a TensorProto": func(_ *testing.T, b *sessiontest.Builder) error {
		message := status.Must(
			proto.Marshal(parsed(&tfpb.TensorProto{}, `dtype: DT_STRING tensor_shape %s string_val: "a"`, claimedShape)))
		return fetch(b, b.Op("ParseTensor", tensor.Scalar(string(message)), optest.Attrs{"out_type": tensor.String}))
	},
	"a filled tensor of strings": func(_ *testing.T, b *sessiontest.Builder) error {
		return fetch(b, b.Op("Fill", optest.Ints(claimedSize, claimedSize), tensor.Scalar("a")))
	},
	"a joined text": func(_ *testing.T, b *sessiontest.Builder) error {
		parts := b.Op("Fill", optest.Ints(claimedSize), tensor.Scalar(string(make([]byte, 8*claimedSize))))
		return fetch(b, b.Op("ReduceJoin", parts, optest.Int(0)))
	},
	"a serialized tensor of shared text": func(_ *testing.T, b *sessiontest.Builder) error {
		return fetch(b,
			b.Op("SerializeTensor", b.Op("Fill", optest.Ints(claimedSize), tensor.Scalar(string(make([]byte, 8*claimedSize))))))
	},
	"a checkpoint of floats":   checkpointOf(tensor.Float32, 4*claimedSize*claimedSize),
	"a checkpoint of strings":  checkpointOf(tensor.String, 64),
	"a checkpoint of variants": checkpointOf(tensor.Variant, 64),
	"a PNG": imageOf(func(w *bytes.Buffer, m image.Image) error { return png.Encode(w, m) }, func(file []byte) {
		binary.BigEndian.PutUint64(file[16:], claimedSize<<32|claimedSize)
		binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	}),
	"a GIF": imageOf(func(w *bytes.Buffer, m image.Image) error { return gif.Encode(w, m, nil) }, func(file []byte) {
		binary.LittleEndian.PutUint32(file[6:], claimedSize<<16|claimedSize)
		frame := bytes.LastIndex(file, []byte("\x2c\x00\x00\x00\x00\x01\x00\x01\x00"))
		binary.LittleEndian.PutUint32(file[frame+5:], claimedSize<<16|claimedSize)
	}),
	"a JPEG": imageOf(func(w *bytes.Buffer, m image.Image) error { return jpeg.Encode(w, m, nil) }, func(file []byte) {
		binary.BigEndian.PutUint32(file[bytes.Index(file, []byte{0xff, 0xc0})+5:], claimedSize<<16|claimedSize)
	}),
	"an HLO constant": func(*testing.T, *sessiontest.Builder) error {
		_, err := compile.Compile(
			hlotest.Bytes(hlotest.Module(fmt.Sprintf("main:; x = f32[%d,%[1]d] constant", claimedSize))), compile.Options{})
		return err
	},
	"a node with a million outputs": func(_ *testing.T, b *sessiontest.Builder) error {
		return runGraph(b, `node {name: "x" op: "Placeholder" attr {key: "dtype" value {type: DT_FLOAT}}} node {%s}`,
			manyOutputs)
	},
	"such a node in a function": func(_ *testing.T, b *sessiontest.Builder) error {
		return runGraph(b, `node {name: "x" op: "Const" attr {key: "dtype" value {type: DT_FLOAT}}
			attr {key: "value" value {tensor {dtype: DT_FLOAT}}}}
			node {name: "out" op: "f" input: "x"}
			library {function {signature {name: "f" input_arg {name: "x" type: DT_FLOAT} output_arg {name: "y" type: DT_FLOAT}}
				node_def {%s} ret {key: "y" value: "out:output:0"}}}`, manyOutputs)
	},
}

// limitAddresses is `ulimit -v` for the rest of a test, at a gigabyte more than the process has.
func limitAddresses(t *testing.T) {
	race.Skip(t)
	var old unix.Rlimit
	var pages uint64
	status.Must(fmt.Sscan(string(status.Must(os.ReadFile("/proc/self/statm"))), &pages))
	status.Check(unix.Getrlimit(unix.RLIMIT_AS, &old))
	status.Check(unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{
		Cur: min(pages*uint64(os.Getpagesize())+1<<30, old.Max), Max: old.Max,
	}))
	t.Cleanup(func() { status.Check(unix.Setrlimit(unix.RLIMIT_AS, &old)) })
}

func TestASmallFileThatClaimsMuchIsRefusedAtOnce(t *testing.T) {
	const mostBytes = 16 << 20
	for setting, limit := range map[string]func(*testing.T){
		"ulimit -v": limitAddresses, "TFGO_MEMORY_LIMIT": func(t *testing.T) { t.Setenv("TFGO_MEMORY_LIMIT", "1G") },
	} {
		for name, claim := range claims {
			t.Run(setting+"/"+name, func(t *testing.T) {
				limit(t)
				var before, after runtime.MemStats
				b, peak := sessiontest.New(t), buffer.Peak()
				runtime.ReadMemStats(&before)
				err := claim(t, b)
				runtime.ReadMemStats(&after)
				t.Log(err)
				if err == nil || status.IsBug(err) || status.CodeOf(err) == status.Unknown {
					t.Error("that is no proper refusal")
				}
				heap, tensors := after.TotalAlloc-before.TotalAlloc, buffer.Peak()-peak
				if heap > mostBytes || tensors > mostBytes {
					t.Errorf("it took %d bytes of the Go heap, and %d of tensors", heap, tensors)
				}
				b.Gives(optest.Floats(-1), nil, b.Op("Neg", optest.Floats(1)))
			})
		}
	}
}

func TestMessagesNestAsDeepAsStated(t *testing.T) {
	for depth, allowed := range map[int]bool{limits.MessageNesting: true, limits.MessageNesting + 1: false} {
		// A TensorProto holds variants, which hold tensors.
		message := proto.Message(&tfpb.TensorProto{})
		for range depth - 1 {
			if inner, isTensor := message.(*tfpb.TensorProto); isTensor {
				message = &tfpb.VariantTensorDataProto{Tensors: []*tfpb.TensorProto{inner}}
			} else {
				message = &tfpb.TensorProto{VariantVal: []*tfpb.VariantTensorDataProto{message.(*tfpb.VariantTensorDataProto)}}
			}
		}
		if err := proto.Unmarshal(status.Must(proto.Marshal(message)), message); (err == nil) != allowed {
			t.Errorf("a depth of %d gave %v", depth, err)
		}
	}
}
