package summary

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

var text = tensor.Scalar[string]

func valuesOf(serialized *tensor.Tensor) []*value {
	var summary tfpb.Summary
	status.Check(proto.Unmarshal([]byte(tensor.Data[string](serialized)[0]), &summary))
	return summary.GetValue()
}

func TestHistogram(t *testing.T) {
	s := NewScript(t)
	h := valuesOf(s.Do("HistogramSummary", nil, text("h"), Floats(1, -3, 1)))[0].GetHisto()
	if h.GetMin() != -3 || h.GetSumSquares() != 11 || !slices.Equal(h.GetBucket(), []float64{0, 1, 0, 2, 0}) ||
		h.GetBucketLimit()[2] > 1 || h.GetBucketLimit()[3] <= 1 {
		t.Errorf("got %v", h)
	}
	s.Fails(status.InvalidArgument, "NaN", "HistogramSummary", nil, text("h"), Floats(float32(math.NaN())))
}

func TestMerge(t *testing.T) {
	s := NewScript(t)
	pictures := s.Do("ImageSummary", Attrs{"max_images": 2}, text("in"), Iota(3, 2, 2, 1))
	sound := s.Do("AudioSummaryV2", Attrs{"max_outputs": 1}, text("out"), Iota(2, 4), tensor.Scalar[float32](8000))
	var tags []string
	for _, v := range valuesOf(s.Do("MergeSummary", nil, List{pictures, sound})) {
		tags = append(tags, string(v.GetTag()))
	}
	Shows(t, tags, []string{"in/image/0", "in/image/1", "out/audio"}, "MergeSummary")
	s.Fails(status.InvalidArgument, "out/audio", "MergeSummary", nil, List{sound, sound})
}

func TestStretch(t *testing.T) {
	for want, levels := range map[string][]float32{
		"\x00\x7f\xff": {0, 1, 2}, "\x01\x80\x09": {-2, 0, float32(math.Inf(1))}, "\x00\x00\x00": {0, 0, 0},
	} {
		got := make([]byte, len(levels))
		stretch(got, levels, []byte{9})
		if string(got) != want {
			t.Errorf("%v became %v", levels, got)
		}
	}
}

func eventsIn(t *testing.T, folder string) (events []*tfpb.Event) {
	t.Helper()
	path := status.Must(filepath.Glob(folder + "/events.out.tfevents.*.v2"))[0]
	for reader := records.NewReader(bytes.NewReader(status.Must(os.ReadFile(path))), path); ; {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return events
		}
		event := new(tfpb.Event)
		status.Check(errors.Join(err, proto.Unmarshal(record, event)))
		events = append(events, event)
	}
}

func TestEventFile(t *testing.T) {
	s, folder, step := NewScript(t), filepath.Join(t.TempDir(), "entraînement"), tensor.Scalar[int64](7)
	handle := s.Do("SummaryWriter", Attrs{"shared_name": "log"})
	s.Fails(status.NotFound, "", "FlushSummaryWriter", nil, handle)
	s.Fails(status.InvalidArgument, "../x", "CreateSummaryFileWriter", nil, handle, text(folder), Int(10),
		Int(1000), text("../x"))
	s.Do("CreateSummaryFileWriter", nil, handle, text(folder), Int(10), Int(1000), text(".v2"))
	s.Do("WriteScalarSummary", nil, handle, step, text("loss"), tensor.Scalar(0.5))
	s.Do("WriteSummary", nil, handle, step, Floats(1, 2), text("weights"), text(""))
	s.Do("FlushSummaryWriter", nil, handle)
	s.Do("CloseSummaryWriter", nil, handle)
	s.Fails(status.NotFound, "", "WriteScalarSummary", nil, handle, step, text("loss"), tensor.Scalar(0.5))

	events := eventsIn(t, folder)
	if len(events) != 3 || events[0].GetFileVersion() == "" || events[1].GetStep() != 7 ||
		events[1].GetSummary().GetValue()[0].GetSimpleValue() != 0.5 ||
		string(events[2].GetSummary().GetValue()[0].GetTag()) != "weights" {
		t.Errorf("got %v", events)
	}
}
