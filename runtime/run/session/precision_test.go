package session_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/run/session"
)

func TestThePrecisionComesFromTheFirstPlaceThatSetsIt(t *testing.T) {
	// Each is a ConfigProto with one field of graph_options.rewrite_options, in TensorFlow's numbering.
	const oneDNNOn, oneDNNOff, mklOn = "R\x05R\x03\xf8\x01\x01", "R\x05R\x03\xf8\x01\x02", "R\x05R\x03\xc8\x01\x01"
	const gpuOn = "R\x05R\x03\xb8\x01\x01"
	g := graph.New()
	defer g.Release()
	for _, c := range []struct {
		option           *layer.Precision
		config, variable string
		want             layer.Precision
	}{
		{want: layer.Float32},
		{variable: "int8", want: layer.Int8},
		{variable: "bfloat16", want: layer.BFloat16},
		{config: oneDNNOn, variable: "int8", want: layer.BFloat16},
		{config: mklOn, want: layer.BFloat16},
		{config: oneDNNOff, variable: "int8", want: layer.Int8},
		{config: gpuOn, want: layer.Float32},
		{option: new(layer.Float32), config: oneDNNOn, variable: "int8", want: layer.Float32},
		{option: new(layer.Int8), variable: "unknown", want: layer.Int8},
	} {
		t.Setenv("TFGO_PRECISION", c.variable)
		options := session.Options{Precision: c.option, Config: &tfpb.ConfigProto{}}
		status.Check(proto.Unmarshal([]byte(c.config), options.Config))
		s := status.Must(session.New(g, options))
		if got := s.Precision(); got != c.want {
			t.Errorf("with %v, {%v} and %q: got %v, want %v", c.option, options.Config, c.variable, got, c.want)
		}
		s.Close()
	}
}

func TestAnUnknownPrecisionIsRefused(t *testing.T) {
	t.Setenv("TFGO_PRECISION", "int4")
	g := graph.New()
	defer g.Release()
	_, err := session.New(g, session.Options{})
	const want = `TFGO_PRECISION is "int4", and must be one of float32, bfloat16, int8`
	if status.CodeOf(err) != status.InvalidArgument || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want INVALID_ARGUMENT: %s", err, want)
	}
}
