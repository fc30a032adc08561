package graph

import (
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
)

// Attributes are most of the work of parsing a node, and most of its memory. Nearly all repeat those of earlier nodes,
// and none is ever changed. So equal ones are parsed once, and shared.

// maxSharedBytes leaves out weights, which seldom repeat.
const maxSharedBytes = 512

type namedAttr struct {
	name  string
	value *tfpb.AttrValue
}

// parsedAttrs maps the bytes of an entry in a node's map of attributes to what they say.
type parsedAttrs map[string]namedAttr

// appendingNodes returns a function that parses a NodeDef, and appends it to the list.
func appendingNodes(list *[]*tfpb.NodeDef) func([]byte) error {
	const attrField = 5
	known := parsedAttrs{}
	return func(data []byte) error {
		def := &tfpb.NodeDef{}
		*list = append(*list, def)
		return messages.MergeExcept(data, def, messages.Takers{attrField: func(entry []byte) error {
			attr, err := known.parse(entry)
			if def.Attr == nil {
				def.Attr = map[string]*tfpb.AttrValue{}
			}
			def.Attr[attr.name] = attr.value
			return err
		}})
	}
}

func (known parsedAttrs) parse(entry []byte) (namedAttr, error) {
	const valueField = 2
	isShared := len(entry) <= maxSharedBytes
	if isShared {
		if attr, found := known[string(entry)]; found {
			return attr, nil
		}
	}
	var key tfpb.NameAttrList // Its name has the same number as the key of a map.
	value := &tfpb.AttrValue{}
	takeValue := func(data []byte) error { return messages.Merge(data, value) }
	err := messages.MergeExcept(entry, &key, messages.Takers{valueField: takeValue})
	attr := namedAttr{key.Name, value}
	if isShared && err == nil {
		known[string(entry)] = attr
	}
	return attr, err
}
