package stats

import (
	"testing"
	"time"

	"libtfgo/proto/tfpb"
)

func TestExportGroupsByDeviceAndForgets(t *testing.T) {
	var c Collector
	start := time.Now().Add(-time.Second)
	for _, device := range []string{"a", "b", "a"} {
		c.AddOp(device, "node", "Neg", start)
		c.AddFunction(device, func() *tfpb.RunMetadata_FunctionGraphs { return &tfpb.RunMetadata_FunctionGraphs{} })
	}
	metadata := c.Export()
	devices := metadata.StepStats.DevStats
	if len(devices) != 2 || len(devices[0].NodeStats) != 2 || len(metadata.FunctionGraphs) != 2 {
		t.Fatalf("got %v", metadata)
	}
	if node := devices[1].NodeStats[0]; node.AllStartNanos != start.UnixNano() || node.AllEndRelMicros < 1e6 {
		t.Errorf("an op of at least a second is recorded as %v", node)
	}
	if again := c.Export(); again.StepStats != nil || again.FunctionGraphs != nil {
		t.Errorf("a second export has %v", again)
	}
}
