package main

import (
	"bytes"
	"fmt"
	"strings"
)

// exportTable writes a description of every function, and a test of it, for tests/c/misuse.c. A function that
// returns an object is also wrapped, for tests/c/leaks.c.
func exportTable(a *api) []byte {
	var text bytes.Buffer
	text.WriteString(notice + "#include \"leaks.h\"\n#include \"misuse.h\"\n" + a.includes())
	var names []string
	for _, p := range a.prototypes {
		var args, params []string
		for i, param := range p.params {
			kind := a.kindOf(param.cType)
			value := fmt.Sprintf("a[%d].pointer", i)
			if kind == "NUMBER" {
				value = fmt.Sprintf("a[%d].number", i)
			} else if a.isStruct(param.cType) {
				value = fmt.Sprintf("*(%s*)%s", param.base, value)
			}
			args = append(args, value)
			params = append(params, fmt.Sprintf("{%q, %q, %s}, ", param.name, param.base, kind))
		}
		call, result := fmt.Sprintf("%s(%s)", p.name, strings.Join(args, ", ")), ""
		if a.kindOf(p.result) == "OBJECT" {
			result = p.result.base
		} else if p.result.pointers == 0 {
			call += ", NULL"
		}
		fmt.Fprintf(&text, `
static void* call_%[1]s(const Argument* a) { return (void)a, (void*)(%[2]s); }
static const Export export_%[1]s = {"%[1]s", call_%[1]s, %[3]q, {%[4]s{0}}};
TEST(%[1]s) { misuse(&export_%[1]s), delete_under(&export_%[1]s); }
`, p.name, call, result, strings.Join(params, ""))
		if result != "" && result != "TF_Status" || p.result == (cType{"TF_Buffer", 1}) {
			text.WriteString(wrapper(p))
		}
		names = append(names, "  &export_"+p.name+",\n")
	}
	fmt.Fprintf(&text, "\nconst Export* const exports[] = {\n%s  NULL};\n", strings.Join(names, ""))
	return text.Bytes()
}

func wrapper(p prototype) string {
	var names []string
	for _, param := range p.params {
		names = append(names, param.name)
	}
	return fmt.Sprintf("%s { return note_made(%q, REAL(%s)(%s)); }\n",
		p.declaration, p.result.base, p.name, strings.Join(names, ", "))
}

// kindOf returns the Kind of misuse.h that a type is.
func (a *api) kindOf(t cType) string {
	switch {
	case a.opaque[t.base] && t.pointers == 1:
		return "OBJECT"
	case a.opaque[t.base]:
		return "OBJECTS"
	case t.base == "TF_Output" || t.base == "TF_Input":
		return [...]string{"PORT", "PORTS", "MEMORY"}[t.pointers]
	case t == cType{"char", 1}:
		return "TEXT"
	case t == functionPointer || a.scalars[t.base] == "uintptr":
		return "CALLBACK"
	case a.isStruct(t):
		return "STRUCT"
	case t.pointers == 1 && (t.base == "int" || t.base == "int64_t" || t.base == "size_t"):
		return "NUMBERS"
	case t.pointers > 0:
		return "MEMORY"
	}
	return "NUMBER"
}
