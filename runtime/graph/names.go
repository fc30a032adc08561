package graph

import (
	"fmt"
	"strconv"
	"strings"

	"libtfgo/runtime/base/status"
)

// ControlIndex is the Index of a TensorName that stands for a control edge.
const ControlIndex = -1

// TensorName is an output as a GraphDef spells it: "node", "node:1" or "^node".
type TensorName struct {
	Node  string
	Index int
}

// ParseTensorName never fails: text that is not well formed names a node that no graph has.
func ParseTensorName(text string) TensorName {
	if name, isControl := strings.CutPrefix(text, "^"); isControl {
		return TensorName{name, ControlIndex}
	}
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 {
		if index, err := strconv.ParseUint(text[colon+1:], 10, 31); err == nil {
			return TensorName{text[:colon], int(index)}
		}
	}
	return TensorName{text, 0}
}

func (t TensorName) String() string {
	switch t.Index {
	case ControlIndex:
		return "^" + t.Node
	case 0:
		return t.Node
	}
	return t.Node + ":" + strconv.Itoa(t.Index)
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func checkNodeName(name string) error {
	valid := name != ""
	for i := 0; valid && i < len(name); i++ {
		c := name[i]
		valid = isAlphanumeric(c) || c == '.' || c == '_' || i > 0 && (c == '-' || c == '/' || c == '>')
	}
	if !valid {
		return status.Invalidf("%q is not a valid node name: "+
			"use letters, digits, '.' and '_', and after the first also '-' and '/'", name)
	}
	return nil
}

// nameSet hands out names that are not taken.
type nameSet struct {
	taken map[string]bool
	next  map[string]int // Where the search for each base resumes, so that n equal names cost O(n).
}

func newNameSet() nameSet { return nameSet{map[string]bool{}, map[string]int{}} }

// addWithScopes takes "a/b/c", "a/b" and "a".
func (s nameSet) addWithScopes(name string) {
	for end := len(name); end > 0 && !s.taken[name[:end]]; end = strings.LastIndexByte(name[:end], '/') {
		s.taken[name[:end]] = true
	}
}

// unique takes and returns base, or else the first free name of base_1, base_2 and so on.
func (s nameSet) unique(base string) string {
	name := base
	for s.taken[name] {
		s.next[base]++
		name = fmt.Sprintf("%s_%d", base, s.next[base])
	}
	s.taken[name] = true
	return name
}

// names returns the names and scopes in use.
func (g *Graph) names() nameSet {
	names := newNameSet()
	for _, n := range g.nodes {
		names.addWithScopes(n.Name)
	}
	return names
}

// UniqueScope returns base, with a number added if a node or a scope has that name.
func (g *Graph) UniqueScope(base string) string { return g.names().unique(base) }

// HasScope reports whether a node has the name, or a name that starts with it and a slash.
func (g *Graph) HasScope(name string) bool { return g.names().taken[name] }
