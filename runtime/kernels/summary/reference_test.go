package summary

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// These are summaries as TensorFlow 2.19.1 serializes them.
const (
	scalarA      = "\n\x08\n\x01a\x15\x00\x00\x00?"
	scalarB      = "\n\x08\n\x01b\x15\x00\x00\x00@"
	oneAndTwo    = "B\x12\x08\x03\x12\x04\x12\x02\x08\x02\"\x08\x01\x00\x00\x00\x02\x00\x00\x00"
	metadata     = "\x12\x01n"
	taggedValues = "\n\x1c\n\x01w" + oneAndTwo + "J\x03" + metadata
	twoSamples   = "\nS\n\tout/audio2F\r\x00\x00\xfaE\x10\x01\x18\x02\"0RIFF(\x00\x00\x00WAVEfmt \x10\x00\x00\x00" +
		"\x01\x00\x01\x00@\x1f\x00\x00\x80>\x00\x00\x02\x00\x10\x00data\x04\x00\x00\x00\x00@\x00\x80*\taudio/wav"
	threeCounts = "\n\x87\x01\n\x01h*\x81\x01\t\x00\x00\x00\x00\x00\x00\x08\xc0\x11\x00\x00\x00\x00\x00\x00\xf0?" +
		"\x19\x00\x00\x00\x00\x00\x00\x08@!\x00\x00\x00\x00\x00\x00\xf0\xbf)\x00\x00\x00\x00\x00\x00&@" +
		"2(\r\x9c\xc5\xa0)U\t\xc0h\xbc\x105\x9a\x07\x07\xc0\x08\x99i\x19\x15Z\xed?+\x14\xfa\xcd\xbe$\xf0?" +
		"\xff\xff\xff\xff\xff\xff\xef\x7f:(\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xf0?" +
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00@\x00\x00\x00\x00\x00\x00\x00\x00"
	threePixels = "\nY\n\x08in/image\"M\x08\x01\x10\x03\x18\x01\"E\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x03" +
		"\x00\x00\x00\x01\x08\x00\x00\x00\x00>\x8bKh\x00\x00\x00\x0cIDAT\x08\x99c`\xa8\xff\x0f\x00\x02\x01\x01\x7f" +
		"\xe0\xfb\x9a{\x00\x00\x00\x00IEND\xaeB`\x82"
)

// described returns the values as text, with each PNG replaced by its pixels, since compressors differ.
func described(values []*value) (lines []string) {
	for _, v := range values {
		v = proto.CloneOf(v)
		if picture := v.GetImage(); picture != nil {
			decoded := status.Must(png.Decode(bytes.NewReader(picture.GetEncodedImageString())))
			picture.EncodedImageString = decoded.(*image.Gray).Pix
		}
		lines = append(lines, v.String())
	}
	return lines
}

var (
	sound, rate        = Shaped(Floats(0.5, -1), 1, 2), tensor.Scalar[float32](8000)
	oneSound, oneImage = Attrs{"max_outputs": 1}, Attrs{"max_images": 1}
)

func TestSummariesMatchTensorFlow(t *testing.T) {
	s := NewScript(t)
	for _, c := range []struct {
		op    string
		attrs Attrs
		in    []any
		want  string
	}{
		{"ScalarSummary", nil, []any{tensor.Vector("a", "b"), Floats(0.5, 2)}, scalarA + scalarB},
		// TensorFlow also gives the name of the node, and here there is none.
		{"TensorSummary", nil, []any{Ints(1, 2)}, "\n\x14" + oneAndTwo},
		{"TensorSummaryV2", nil, []any{text("w"), Ints(1, 2), text(metadata)}, taggedValues},
		{"HistogramSummary", nil, []any{text("h"), Floats(1, -3, 1)}, threeCounts},
		{"ImageSummary", oneImage, []any{text("in"), Iota(1, 1, 3, 1)}, threePixels},
		{"AudioSummaryV2", oneSound, []any{text("out"), sound, rate}, twoSamples},
	} {
		Shows(t, described(valuesOf(s.Do(c.op, c.attrs, c.in...))), described(valuesOf(text(c.want))), c.op)
	}
}

func TestEventsMatchTensorFlow(t *testing.T) {
	const graph, ninthStep = "\n\x03\n\x01x", "\x10\x09"
	s, folder, step := NewScript(t), t.TempDir(), tensor.Scalar[int64](7)
	writer := s.Do("SummaryWriter", nil)
	s.Do("CreateSummaryFileWriter", nil, writer, text(folder), Int(10), Int(1000), text(".v2"))
	lastEvent := func() *tfpb.Event {
		s.Do("FlushSummaryWriter", nil, writer)
		events := eventsIn(t, folder)
		return events[len(events)-1]
	}
	Shows(t, lastEvent().GetFileVersion(), "brain.Event:2", "SummaryWriter", "CreateSummaryFileWriter")
	for _, c := range []struct {
		op    string
		attrs Attrs
		in    []any
		want  string
	}{
		{"WriteScalarSummary", nil, []any{text("a"), tensor.Scalar(0.5)}, scalarA},
		{"WriteSummary", nil, []any{Ints(1, 2), text("w"), text(metadata)}, taggedValues},
		{"WriteHistogramSummary", nil, []any{text("h"), Floats(1, -3, 1)}, threeCounts},
		{"WriteImageSummary", oneImage, []any{text("in"), Iota(1, 1, 3, 1), tensor.Vector[byte](9)}, threePixels},
		{"WriteAudioSummary", oneSound, []any{text("out"), sound, rate}, twoSamples},
		{"WriteRawProtoSummary", nil, []any{tensor.Vector(scalarA, scalarB)}, scalarA + scalarB},
	} {
		s.Do(c.op, c.attrs, append([]any{writer, step}, c.in...)...)
		event := lastEvent()
		Shows(t, described(event.GetSummary().GetValue()), described(valuesOf(text(c.want))), c.op)
		Shows(t, event.GetStep(), 7, c.op, "FlushSummaryWriter")
	}
	s.Do("WriteGraphSummary", nil, writer, step, text(graph))
	Shows(t, string(lastEvent().GetGraphDef()), graph, "WriteGraphSummary")
	s.Do("ImportEvent", nil, writer, text(ninthStep))
	Shows(t, lastEvent().GetStep(), 9, "ImportEvent")
	s.Do("CloseSummaryWriter", nil, writer)
	_, err := Try(t, s.Env, "FlushSummaryWriter", nil, writer)
	Shows(t, status.CodeOf(err), status.NotFound, "CloseSummaryWriter")
}
