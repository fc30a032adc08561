package device

import (
	"testing"

	"libtfgo/runtime/base/status"
)

func FuzzDeviceName(f *testing.F) {
	for _, seed := range []string{
		"", "/", "/cpu:0", "GPU:12", "/device:*:3", "/job:*/task:*", "/task:1/job:ps",
		"/job:w_2/replica:3/task:4/device:XLA_CPU:5",
	} {
		f.Add(seed)
	}
	set := status.Must(withCPUs(2))
	f.Fuzz(func(t *testing.T, text string) {
		name, err := ParseName(text)
		if err != nil {
			if status.CodeOf(err) != status.InvalidArgument || len(err.Error()) > 8<<10 {
				t.Fatalf("got %v of %d bytes", status.CodeOf(err), len(err.Error()))
			}
			return
		}
		if again, err := ParseName(name.String()); err != nil || again != name {
			t.Fatalf("%#v is written as %q, which reads as %#v, %v", name, name, again, err)
		}
		if !name.Matches(name.Over(Host.Name)) || min(name.Replica, name.Task, name.ID) < Any {
			t.Fatalf("%#v does not match itself, or has a negative number", name)
		}
		if placed, err := set.Place(name, false); err == nil && !name.Matches(placed.Name) {
			t.Fatalf("%q is placed on %s", name, placed.FullName)
		}
		if _, err := set.Place(name, true); err != nil {
			t.Fatal(err)
		}
	})
}
