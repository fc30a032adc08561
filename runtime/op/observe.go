package op

import (
	"cmp"
	"time"

	"libtfgo/runtime/observe/profiler"
)

// invokeObserved is invoke while the profiler or run metadata is on.
func (c *Call) invokeObserved() error {
	opType := c.instance.Signature.Name
	node, start := cmp.Or(c.instance.Node, opType), time.Now()
	span := profiler.Begin(profiler.Op, node, opType)
	err := c.invoke()
	span.End()
	if c.Env.Stats.WantsTimes() {
		c.Env.Stats.AddOp(c.Env.Device.FullName, node, opType, start)
	}
	return err
}
