// Package apidef holds what generators of bindings know of ops beyond their signatures: names, visibility and prose.
package apidef

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
)

// Map holds an ApiDef for each op of a list. It is safe for concurrent use.
type Map struct {
	mu   sync.Mutex
	defs map[string]*tfpb.ApiDef
	read bool
}

// New returns a map in which each op is visible under its own names.
func New(ops *tfpb.OpList) *Map {
	m := &Map{defs: map[string]*tfpb.ApiDef{}}
	for _, signature := range ops.Op {
		def := &tfpb.ApiDef{
			GraphOpName: signature.Name, Visibility: tfpb.ApiDef_VISIBLE,
			Endpoint: []*tfpb.ApiDef_Endpoint{{Name: signature.Name}},
			Summary:  signature.Summary, Description: signature.Description,
		}
		for _, arg := range signature.InputArg {
			def.InArg = append(def.InArg, &tfpb.ApiDef_Arg{Name: arg.Name, RenameTo: arg.Name})
			def.ArgOrder = append(def.ArgOrder, arg.Name)
		}
		for _, arg := range signature.OutputArg {
			def.OutArg = append(def.OutArg, &tfpb.ApiDef_Arg{Name: arg.Name, RenameTo: arg.Name})
		}
		for _, attr := range signature.Attr {
			def.Attr = append(def.Attr, &tfpb.ApiDef_Attr{Name: attr.Name, RenameTo: attr.Name, DefaultValue: attr.DefaultValue})
		}
		m.defs[signature.Name] = def
	}
	return m
}

// Get returns the ApiDef of an op, or nil. After the first Get, Put fails.
func (m *Map) Get(name string) *tfpb.ApiDef {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.read = true
	return m.defs[name]
}

// Put merges ApiDefs in text form into the map, and changes nothing on error. It skips ops that the map lacks.
func (m *Map) Put(text string) (err error) {
	defer status.Catch(&err)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.read {
		return status.Errorf(status.FailedPrecondition, "the map cannot be changed once it has been read")
	}
	var changes tfpb.ApiDefs
	if err := messages.UnmarshalText([]byte(quoteBlocks(text)), &changes, prototext.UnmarshalOptions{}); err != nil {
		return status.Invalidf("the text is not ApiDefs: %v", err)
	}
	merged := map[string]*tfpb.ApiDef{}
	for _, change := range changes.Op {
		if def := cmp.Or(merged[change.GraphOpName], m.defs[change.GraphOpName]); def != nil {
			merged[change.GraphOpName] = merge(proto.CloneOf(def), change)
		}
	}
	maps.Copy(m.defs, merged)
	return nil
}

var blockStart = regexp.MustCompile(`^([^:"]*:\s*)<<(\w+)$`)

// quoteBlocks turns each string of the form `field: <<END`, lines, `END` into a quoted one.
func quoteBlocks(text string) string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
	var result strings.Builder
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		if match := blockStart.FindStringSubmatch(line); match != nil {
			length := slices.IndexFunc(lines[i+1:], func(line string) bool { return strings.HasPrefix(line, match[2]) })
			if length < 0 {
				status.Refusef("the string that starts on line %d has no line %q to end it", i+1, match[2])
			}
			line = match[1] + strconv.Quote(strings.Join(lines[i+1:][:length], "\n")) + lines[i+1+length][len(match[2]):]
			i += length + 1
		}
		result.WriteString(line + "\n")
	}
	return result.String()
}

func merge(def, change *tfpb.ApiDef) *tfpb.ApiDef {
	def.Visibility, def.Summary = cmp.Or(change.Visibility, def.Visibility), cmp.Or(change.Summary, def.Summary)
	def.DeprecationMessage = cmp.Or(change.DeprecationMessage, def.DeprecationMessage)
	def.DeprecationVersion = cmp.Or(change.DeprecationVersion, def.DeprecationVersion)
	paragraphs := []string{change.DescriptionPrefix, cmp.Or(change.Description, def.Description), change.DescriptionSuffix}
	def.Description = strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n")
	if len(change.Endpoint) > 0 {
		def.Endpoint = change.Endpoint
	}
	if len(change.ArgOrder) > 0 {
		if !slices.Equal(slices.Sorted(slices.Values(change.ArgOrder)), slices.Sorted(slices.Values(def.ArgOrder))) {
			status.Throw(status.Errorf(status.FailedPrecondition, "the arg_order of %s must be an order of %q, got %q",
				def.GraphOpName, def.ArgOrder, change.ArgOrder))
		}
		def.ArgOrder = change.ArgOrder
	}
	mergeNamed(def, "input", def.InArg, change.InArg)
	mergeNamed(def, "output", def.OutArg, change.OutArg)
	mergeNamed(def, "attribute", def.Attr, change.Attr)
	return def
}

func mergeNamed[M interface {
	proto.Message
	GetName() string
}](def *tfpb.ApiDef, kind string, items, changes []M) {
	for _, change := range changes {
		i := slices.IndexFunc(items, func(item M) bool { return item.GetName() == change.GetName() })
		if i < 0 {
			status.Throw(status.Errorf(status.FailedPrecondition, "%s has no %s %q", def.GraphOpName, kind, change.GetName()))
		}
		into := items[i].ProtoReflect()
		for field, value := range change.ProtoReflect().Range {
			into.Set(field, value)
		}
	}
}
