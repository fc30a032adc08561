package rendezvous

import (
	"runtime"
	"testing"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

var key = Key{
	"/job:a/replica:0/task:0/device:CPU:0", "/job:b/replica:0/task:1/device:GPU:2", 0xab, "edge", Round{1 << 63, 4},
}

func TestKeysAreTensorFlows(t *testing.T) {
	want := key.Source + ";00000000000000ab;" + key.Target + ";edge;9223372036854775808:4"
	if parsed, err := ParseKey(want); key.String() != want || parsed != key {
		t.Errorf("wrote %s, read %v, %v", key, parsed, err)
	}
	for _, text := range []string{"", want + ";", want[1:] + "x", "CPU:0;1;CPU:0;edge;0:0"} {
		if _, err := ParseKey(text); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if got := (Round{}).Enter(HashLoop("while")).Frame; got != 6315961604705615773 {
		t.Errorf("the frame of \"while\" is %d", got)
	}
}

func TestTensorsArriveInOrderWhicheverSideIsFirst(t *testing.T) {
	const count = 1000
	step := &Step{Table: new(Table)}
	go func() {
		for i := range int32(count) {
			status.Check(step.Send(key, tensor.Scalar(i)))
			runtime.Gosched()
		}
		status.Check(step.Send(key, nil))
		status.Check(step.Send(key, tensor.Scalar(true)))
	}()
	for i := range int32(count) {
		got := status.Must(step.Recv(nil, key, tensor.Int32))
		if tensor.Data[int32](got)[0] != i {
			t.Fatalf("tensor %d is %v", i, tensor.Data[int32](got))
		}
		got.Release()
	}
	if dead, err := step.Recv(nil, key, tensor.Int32); dead != nil || err != nil {
		t.Errorf("a dead tensor arrived as %v, %v", dead, err)
	}
	if _, err := step.Recv(nil, key, tensor.Int32); status.CodeOf(err) != status.Internal {
		t.Errorf("a tensor of another dtype gave %v", err)
	}
}

func TestAReceiverNeverOutlastsItsStep(t *testing.T) {
	var steps Steps
	for id, c := range []struct {
		end  func(id int64, cancelled *cancel.Manager)
		want status.Code
	}{
		{func(_ int64, cancelled *cancel.Manager) { cancelled.Cancel(cancel.ErrCancelled) }, status.Cancelled},
		{func(id int64, _ *cancel.Manager) { steps.End(id) }, status.Aborted},
		{func(id int64, _ *cancel.Manager) { steps.Begin(id).Abort(status.Errorf(status.DataLoss, "torn")) },
			status.DataLoss},
		{func(int64, *cancel.Manager) { steps.Close(status.Errorf(status.Unavailable, "stopped")) }, status.Unavailable},
	} {
		cancelled := new(cancel.Manager)
		go c.end(int64(id), cancelled)
		for range 2 {
			if _, err := steps.Recv(cancelled, int64(id), key); status.CodeOf(err) != c.want {
				t.Errorf("got %v, want %v", err, c.want)
			}
		}
		if id < 2 && steps.Count() != 0 {
			t.Errorf("%d tables are left", steps.Count())
		}
	}
}
