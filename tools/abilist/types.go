package main

import (
	"debug/dwarf"
	"fmt"
	"strings"
)

// define returns a line for each fact about a named type.
func define(name string, t dwarf.Type) (lines []string) {
	if alias, ok := t.(*dwarf.TypedefType); ok {
		t = alias.Type
	}
	switch t := t.(type) {
	case *dwarf.EnumType:
		for _, value := range t.Val {
			lines = append(lines, fmt.Sprintf("enum %s: %s = %d", name, value.Name, value.Val))
		}
		return lines
	case *dwarf.StructType:
		if t.Incomplete {
			return []string{"opaque " + name}
		}
		return append(fields(name, "", 0, t), fmt.Sprintf("struct %s has %d bytes", name, t.ByteSize))
	}
	return []string{fmt.Sprintf("typedef %s = %s", name, spell(t))}
}

// fields goes into the structs and unions that have no name of their own.
func fields(owner, path string, start int64, t *dwarf.StructType) (lines []string) {
	for _, field := range t.Field {
		if inner, ok := field.Type.(*dwarf.StructType); ok && inner.StructName == "" {
			lines = append(lines, fields(owner, path+field.Name+".", start+field.ByteOffset, inner)...)
		} else {
			lines = append(lines, fmt.Sprintf("struct %s: at %3d, %s%s is %s",
				owner, start+field.ByteOffset, path, field.Name, spell(field.Type)))
		}
	}
	return lines
}

// spell writes a type in the same way for every compiler.
func spell(t dwarf.Type) string {
	switch t := t.(type) {
	case nil, *dwarf.VoidType:
		return "void"
	case *dwarf.PtrType:
		if _, ok := t.Type.(*dwarf.FuncType); ok {
			return "function" + spell(t.Type)
		}
		return spell(t.Type) + "*"
	case *dwarf.QualType:
		return spell(t.Type) + " " + t.Qual
	case *dwarf.ArrayType:
		return fmt.Sprintf("%s[%d]", spell(t.Type), t.Count)
	case *dwarf.StructType:
		return t.StructName
	case *dwarf.EnumType:
		return t.EnumName
	case *dwarf.FuncType:
		params := make([]string, len(t.ParamType))
		for i, param := range t.ParamType {
			params[i] = spell(param)
		}
		return fmt.Sprintf("(%s) %s", strings.Join(params, ", "), spell(t.ReturnType))
	}
	return t.Common().Name
}
