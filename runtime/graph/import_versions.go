package graph

import (
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

func checkVersions(versions *tfpb.VersionDef) error {
	switch {
	case versions.GetMinConsumer() > Version:
		return status.Invalidf("the graph needs GraphDef version %d or later, and libtfgo reads up to %d",
			versions.GetMinConsumer(), Version)
	case slices.Contains(versions.GetBadConsumers(), Version):
		return status.Invalidf("the graph says that readers of GraphDef version %d, as libtfgo is, must not use it", Version)
	case versions.GetProducer() < 0:
		return status.Invalidf("the graph's producer version is %d, below 0", versions.GetProducer())
	}
	return nil
}

func (g *Graph) mergeVersions(imported *tfpb.VersionDef) {
	merged := &tfpb.VersionDef{
		Producer: imported.GetProducer(), MinConsumer: max(g.versions.MinConsumer, imported.GetMinConsumer()),
		BadConsumers: slices.Compact(slices.Sorted(slices.Values(
			slices.Concat(g.versions.BadConsumers, imported.GetBadConsumers())))),
	}
	if len(g.nodes) > 0 {
		merged.Producer = min(merged.Producer, g.versions.Producer)
	}
	g.versions = merged
}

// upgradedAttrs undoes the one change of meaning between versions: up to 21, an empty shape was an unknown one.
func upgradedAttrs(def *tfpb.NodeDef, producer int32) op.Values {
	if def.Op == "Placeholder" && producer <= 21 && len(def.Attr["shape"].GetShape().GetDim()) == 0 {
		return withAttr(def.Attr, "shape", nil)
	}
	return def.Attr
}
