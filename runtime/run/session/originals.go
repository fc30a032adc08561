package session

import (
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/state/checkpoint"
)

// RestoredFrom tells a session that is not yet shared which checkpoint its variables came from. If its layers are
// narrow, it keeps that open, and then needs no float32 copy of their weights in memory.
func (s *Session) RestoredFrom(prefix string) {
	if s.env.Precision == layer.Float32 {
		return
	}
	// If the checkpoint has gone already, the weights stay in memory.
	if originals, err := checkpoint.OpenOriginals(s.env.Files, prefix); err == nil {
		s.runtime.UseOriginals(originals)
		s.closing.Notify(originals.Close)
	}
}
