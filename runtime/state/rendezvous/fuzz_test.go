package rendezvous

import (
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func FuzzKey(f *testing.F) {
	f.Add(key.String())
	f.Add(Key{Source: key.Target, Target: "/task:0/replica:1/job:b/cpu:0", Name: "while/é:0"}.String())
	f.Add("CPU:0;1;CPU:0;edge;0:0")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParseKey(text)
		if err != nil {
			if status.CodeOf(err) != status.InvalidArgument || len(err.Error()) > 8<<10 {
				t.Fatalf("got %v of %d bytes", status.CodeOf(err), len(err.Error()))
			}
			return
		}
		again, err := ParseKey(parsed.String())
		if err != nil || again != parsed {
			t.Fatalf("%#v is written as %q, which reads as %#v, %v", parsed, parsed, again, err)
		}
		var table Table
		status.Check(table.Send(parsed, tensor.Scalar(true)))
		status.Must(table.Recv(nil, again)).Release()
		if len(table.queues) != 0 {
			t.Fatalf("%q stays in the table", text)
		}
	})
}
