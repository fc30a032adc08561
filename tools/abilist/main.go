// Command abilist prints what compiled programs rely on: the library's name, each exported symbol with its version and
// prototype, and the enum values, struct layouts and other types of the headers. The C compiler is the judge of the
// last three, which are read from its debugging information.
//
//	abilist LIBRARY INCLUDE_FOLDER
package main

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// probe starts the name of a variable that has the type of the function named by the rest.
const probe = "probe_"

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: abilist LIBRARY INCLUDE_FOLDER")
		os.Exit(2)
	}
	lines, err := list(os.Args[1], os.Args[2])
	if err != nil {
		fmt.Fprintln(os.Stderr, "abilist:", err)
		os.Exit(1)
	}
	slices.Sort(lines)
	fmt.Println(strings.Join(slices.Compact(lines), "\n"))
}

func list(library, include string) ([]string, error) {
	soname, versions, err := readExports(library)
	if err != nil {
		return nil, err
	}
	info, err := compileProbes(include, versions)
	if err != nil {
		return nil, err
	}
	lines, entries := []string{"library " + soname}, info.Reader()
	for {
		entry, err := entries.Next()
		if entry == nil {
			return lines, err
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		function, isProbe := strings.CutPrefix(name, probe)
		offset := entry.Offset
		switch {
		case isProbe:
			offset = entry.Val(dwarf.AttrType).(dwarf.Offset)
		case !strings.HasPrefix(name, "TF") || entry.Tag != dwarf.TagTypedef && entry.Tag != dwarf.TagStructType:
			continue
		}
		t, err := info.Type(offset)
		if err != nil {
			return nil, err
		}
		if isProbe {
			lines = append(lines, fmt.Sprintf("function %s@%s%s", function, versions[function], spell(t.(*dwarf.PtrType).Type)))
		} else {
			lines = append(lines, define(name, t)...)
		}
	}
}

// readExports returns the version of each symbol that the library defines.
func readExports(library string) (soname string, versions map[string]string, err error) {
	file, err := elf.Open(library)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	names, nameErr := file.DynString(elf.DT_SONAME)
	symbols, err := file.DynamicSymbols()
	versions = map[string]string{}
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF && symbol.Section != elf.SHN_ABS {
			versions[symbol.Name] = symbol.Version
		}
	}
	return strings.Join(names, " "), versions, cmp.Or(nameErr, err)
}

// compileProbes fails if no header declares one of the functions.
func compileProbes(include string, functions map[string]string) (*dwarf.Data, error) {
	var source strings.Builder
	err := fs.WalkDir(os.DirFS(include), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".h") {
			fmt.Fprintf(&source, "#include %q\n", path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for name := range functions {
		fmt.Fprintf(&source, "__typeof__(%[1]s)* %[2]s%[1]s;\n", name, probe)
	}
	folder, err := os.MkdirTemp("", "abilist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	object := filepath.Join(folder, "probes.o")
	words := append(strings.Fields(cmp.Or(os.Getenv("CC"), "cc")), "-g", "-fno-eliminate-unused-debug-types",
		"-I", include, "-c", "-o", object, "-xc", "-")
	compiler := exec.Command(words[0], words[1:]...)
	compiler.Stdin, compiler.Stderr = strings.NewReader(source.String()), os.Stderr
	if err := compiler.Run(); err != nil {
		return nil, fmt.Errorf("compiling the headers: %w", err)
	}
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.DWARF()
}
