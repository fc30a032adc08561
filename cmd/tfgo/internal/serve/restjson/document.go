// Package restjson reads and writes the bodies of TensorFlow Serving's REST API.
package restjson

import (
	"strings"
	"unicode/utf8"

	"libtfgo/cmd/tfgo/internal/jsonarray"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// parsedBytes is about the most memory that a byte of JSON takes once it is parsed.
const parsedBytes = 32

// document is the object that is the body of a request.
type document struct {
	members   map[string]any
	signature string
}

// parse reads a body, in which a bare NaN or infinity gets before and after around it. It throws if the body is bad.
func parse(body, before, after string) document {
	body = strings.TrimPrefix(body, "\ufeff")
	if !utf8.ValidString(body) { // The parser would change such bytes without a word.
		status.Refusef(`the body is not UTF-8; save it in that encoding, and send any bytes as {"b64": "BASE64"}`)
	}
	status.Check(buffer.CheckProcess(len(body), parsedBytes))
	value, err := jsonarray.Parse(body, before, after)
	if err != nil {
		status.Refusef("the body is not valid JSON: %v", err)
	}
	members, ok := value.(map[string]any)
	if !ok {
		status.Refusef(`the body must be a JSON object, such as {"instances": [...]}`)
	}
	signature, ok := members["signature_name"].(string)
	if !ok && members["signature_name"] != nil {
		status.Refusef(`"signature_name" must be a string`)
	}
	return document{members, signature}
}

// list returns a member that must be a list of one item or more, or throws.
func (d document) list(name string) []any {
	items, _ := d.members[name].([]any)
	if len(items) == 0 {
		status.Refusef("%q must be a list with at least one item", name)
	}
	return items
}

// appendList adds a list of count items, each of which item appends.
func appendList(out []byte, count int, item func(out []byte, i int) []byte) []byte {
	return append(appendItems(append(out, '['), count, item), ']')
}

func appendItems(out []byte, count int, item func(out []byte, i int) []byte) []byte {
	for i := range count {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = item(out, i)
	}
	return out
}
