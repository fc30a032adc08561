package control

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/rendezvous"
)

// The executor runs the sends and receives of a graph itself, since they pass dead tensors on. These serve eager calls.
func init() {
	for _, prefix := range []string{"", "_", "_Host"} {
		op.Register(
			op.Def{Name: prefix + "Send", New: newSend},
			op.Def{Name: prefix + "Recv", Traits: op.Blocks, New: newRecv},
		)
	}
}

func transferKey(a *op.Attrs) rendezvous.Key {
	a.Ignore("client_terminated")
	return rendezvous.Key{
		Source: a.String("send_device"), Target: a.String("recv_device"),
		Incarnation: uint64(a.Int("send_device_incarnation")), Name: a.String("tensor_name"),
	}
}

func stepOf(c *op.Call) *rendezvous.Step {
	if c.Env.Rendezvous == nil {
		status.Throw(status.Errorf(status.FailedPrecondition, "it runs only in a context or a graph"))
	}
	return c.Env.Rendezvous
}

func newSend(a *op.Attrs) op.Kernel {
	key := transferKey(a)
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) { status.Check(stepOf(c).Send(key, c.In(0).Retain())) }}
}

func newRecv(a *op.Attrs) op.Kernel {
	key, dtype := transferKey(a), a.Type("tensor_type")
	return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
		cancelled, release := c.Env.Waiting()
		defer release()
		value := status.Must(stepOf(c).Recv(cancelled, key, dtype))
		if value == nil {
			status.Refusef("%q has no value, because it is on a branch that was not taken", key.Name)
		}
		c.SetOut(0, c.Own(value))
	}}
}
