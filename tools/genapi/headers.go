package main

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

// api is what the headers declare.
type api struct {
	headers    []string
	prototypes []prototype
	// scalars maps a C type that is passed by value to the Go type with the same representation.
	scalars map[string]string
	// opaque has the types of objects.
	opaque map[string]bool
}

type prototype struct {
	name, declaration string
	result            cType
	params            []cParam
	// readsStatus is set where the TF_Status is an input of the body.
	readsStatus bool
}

type cParam struct {
	name string
	cType
}

// cType is a C type without its qualifiers.
type cType struct {
	base     string
	pointers int
}

var functionPointer = cType{"function", 1}

var (
	opaqueType   = regexp.MustCompile(`typedef struct \w+ (\w+);`)
	comment      = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/`)
	declaration  = regexp.MustCompile(`TF_CAPI_EXPORT extern ([^;(]*?)(\w+) ?\(([^;]*)\);`)
	enumeration  = regexp.MustCompile(`typedef enum \w* ?\{[^}]*\} (\w+);`)
	alias        = regexp.MustCompile(`typedef (\w+) (\w+);`)
	functionType = regexp.MustCompile(`typedef [^;(]*\(\*(\w+)\)`)
	parameter    = regexp.MustCompile(`[^,(]*\(\*(\w+)\) ?\([^)]*\)|([^,]*[ *])(\w+)`)
	qualifier    = regexp.MustCompile(`\bconst\b|\*`)
)

func readHeaders(folder string) (*api, error) {
	a := &api{opaque: map[string]bool{}, scalars: map[string]string{
		"bool": "bool", "unsigned char": "uint8", "TF_Bool": "uint8", "float": "float32", "double": "float64",
		"int": "int32", "int32_t": "int32", "unsigned int": "uint32", "uint32_t": "uint32",
		"int64_t": "int64", "uint64_t": "uint64", "size_t": "uint64",
	}}
	headers := os.DirFS(folder)
	return a, fs.WalkDir(headers, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".h") {
			return err
		}
		text, err := fs.ReadFile(headers, path)
		if err != nil {
			return err
		}
		a.headers = append(a.headers, path)
		return a.parse(string(text))
	})
}

func (a *api) parse(header string) error {
	text := strings.Join(strings.Fields(comment.ReplaceAllString(header, " ")), " ")
	for _, match := range enumeration.FindAllStringSubmatch(text, -1) {
		a.scalars[match[1]] = "int32"
	}
	for _, match := range opaqueType.FindAllStringSubmatch(text, -1) {
		a.opaque[match[1]] = true
	}
	for _, match := range functionType.FindAllStringSubmatch(text, -1) {
		a.scalars[match[1]] = "uintptr"
	}
	for _, match := range alias.FindAllStringSubmatch(text, -1) {
		if scalar := a.scalars[match[1]]; scalar != "" {
			a.scalars[match[2]] = scalar
		}
	}
	for _, match := range declaration.FindAllStringSubmatch(text, -1) {
		p := prototype{name: match[2], declaration: match[1] + match[2] + "(" + match[3] + ")", result: parseType(match[1])}
		for _, param := range parameter.FindAllStringSubmatch(match[3], -1) {
			if param[1] != "" {
				p.params = append(p.params, cParam{param[1], functionPointer})
			} else {
				p.params = append(p.params, cParam{param[3], parseType(param[2])})
			}
		}
		if len(p.params) == 0 && match[3] != "void" {
			return fmt.Errorf("%s must name its parameters, or say void", p.name)
		}
		a.prototypes = append(a.prototypes, p)
	}
	return nil
}

func (a *api) includes() (text string) {
	for _, header := range a.headers {
		text += fmt.Sprintf("#include %q\n", header)
	}
	return text
}

func parseType(text string) cType {
	return cType{strings.Join(strings.Fields(qualifier.ReplaceAllString(text, " ")), " "), strings.Count(text, "*")}
}

// isStruct reports whether t is a struct passed by value.
func (a *api) isStruct(t cType) bool {
	return t.pointers == 0 && t.base != "void" && a.scalars[t.base] == ""
}

// wire returns the Go type in which a value crosses. Pointers cross as numbers, because they may be tokens or may
// dangle, and structs cross by address.
func (a *api) wire(t cType) string {
	if t.pointers > 0 || a.isStruct(t) {
		return "uintptr"
	}
	return a.scalars[t.base]
}
