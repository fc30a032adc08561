package model

import (
	"bytes"
	"fmt"
	"strings"

	"libtfgo/proto/tfpb"
)

// savedKeras3Layers reports whether tf.saved_model.save was given Keras 3 layers. Their private attributes are then
// named in the meta graph's graph of objects, which libtfgo keeps as unread bytes. Neither model.export() nor Keras 2
// stores the attribute that is looked for.
func savedKeras3Layers(meta *tfpb.MetaGraphDef) bool {
	return bytes.Contains(meta.ProtoReflect().GetUnknown(), []byte("_inbound_nodes"))
}

// adviseExport adds a remedy to the error of a run that met a variable without a value. Such a model's checkpoint
// restores copies of the weights, and not the variables that its signatures read.
func adviseExport(err error) error {
	if !strings.Contains(err.Error(), "never initialized") {
		return err
	}
	return fmt.Errorf("%w; tf.saved_model.save leaves the variables of a Keras 3 model without values, "+
		"so write the model with model.export() instead", err)
}
