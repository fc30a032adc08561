package session

import (
	"libtfgo/internal/environ"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/compute/layer"
)

const precisionVariable = "TFGO_PRECISION"

// Precision returns the narrowest type in which the session's float32 layers may multiply.
func (s *Session) Precision() layer.Precision { return s.env.Precision }

// choosePrecision takes the first that is set of the option, TensorFlow's own switch and the environment.
func (o Options) choosePrecision() (layer.Precision, error) {
	if o.Precision != nil {
		return *o.Precision, nil
	}
	if asksForBFloat16(o.Config.GetGraphOptions().GetRewriteOptions()) {
		return layer.BFloat16, nil
	}
	if name := environ.Get(precisionVariable); name != "" {
		return layer.ParsePrecision(precisionVariable, name)
	}
	return layer.Float32, nil
}

func asksForBFloat16(rewrites *tfpb.RewriterConfig) bool {
	return rewrites.GetAutoMixedPrecisionOnednnBfloat16() == tfpb.RewriterConfig_ON ||
		rewrites.GetAutoMixedPrecisionMkl() == tfpb.RewriterConfig_ON
}
