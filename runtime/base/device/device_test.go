package device

import (
	"testing"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
)

func TestNamesAreReadAndWritten(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "/": "", "/job:*/task:*": "",
		"/cpu:0": "/device:CPU:0", "GPU:12": "/device:GPU:12", "/device:XLA_CPU": "/device:XLA_CPU:*",
		"/device:*:3":                            "/device:*:3",
		"/task:1/job:ps":                         "/job:ps/task:1",
		"/job:w_2/replica:3/task:4/device:CPU:5": "/job:w_2/replica:3/task:4/device:CPU:5",
	} {
		name, err := ParseName(text)
		if again, _ := ParseName(name.String()); err != nil || name.String() != want || again != name {
			t.Errorf("%q reads as %q, %v; want %q", text, name, err, want)
		}
	}
	for _, text := range []string{
		"cpu", "/cpu:-1", "/job:", "/job:9a", "/task:x", "/task:99999999999", "//cpu:0", "/cpu:0\n", "/tpu:0",
	} {
		if _, err := ParseName(text); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func withCPUs(count int32) (Set, error) {
	return NewSet(&tfpb.ConfigProto{DeviceCount: map[string]int32{"CPU": count}})
}

func TestPlacement(t *testing.T) {
	const none = -1
	set := status.Must(withCPUs(3))
	for text, want := range map[string]int{
		"": 0, "/cpu:2": 2, "/job:localhost/device:*:1": 1, "/cpu:3": none, "/gpu:0": none, "/job:ps": none,
	} {
		strict, err := set.Find(text)
		if (err != nil) != (want == none) || err == nil && strict != set[want] {
			t.Errorf("%q is placed on %v, %v; want device %d", text, strict, err, want)
		}
		if soft, _ := set.Place(status.Must(ParseName(text)), true); soft != set[max(want, 0)] {
			t.Errorf("%q is placed softly on %v", text, soft)
		}
	}
}

func TestCountsOfDevices(t *testing.T) {
	if set, err := NewSet(nil); err != nil || len(set) != 1 {
		t.Errorf("no config gives %v, %v", set, err)
	}
	for count, want := range map[int32]status.Code{
		0: status.NotFound, limits.Devices: status.OK, limits.Devices + 1: status.InvalidArgument,
	} {
		if _, err := withCPUs(count); status.CodeOf(err) != want {
			t.Errorf("%d devices gave %v, want %v", count, err, want)
		}
	}
}
