package isa

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/build"
)

// simdDir is package simd, seen from the root of this module, where generators run.
const simdDir = ".."

// UseTypes lets signatures name the types that a file of package simd declares. The file must compile alone: the
// whole package does not until the declarations have been generated.
func UseTypes(name string) { build.Package(filepath.Join(simdDir, name)) }

var typeParameter = regexp.MustCompile(`\bT\b`)

// Func starts the routine Symbol(name). In the signature, T stands for the element type.
func (t Target) Func(name, signature string) {
	build.Function(t.Symbol(name))
	build.Attributes(build.NOSPLIT)
	build.SignatureExpr(typeParameter.ReplaceAllString(signature, t.Type()))
	build.Pragma("noescape")
}

var labels int

// NewLabel returns a label that starts with name, and differs from all others.
func NewLabel(name string) string {
	labels++
	return fmt.Sprintf("%s%d", name, labels)
}

// End ends a routine.
func End() {
	build.VZEROUPPER()
	build.RET()
}

// Write puts the routines in GROUP_amd64.s in package simd, and their declarations in GROUP_amd64.go.
// A group may start with the folder of a package below simd.
func Write(group string) { WriteEncoding(group, nil) }

// WriteEncoding is Write with an encoding for the routines whose names start with each key.
func WriteEncoding(group string, encodings map[string]Encoding) {
	const separator = "\n// func "
	base := filepath.Join(simdDir, group+"_amd64")
	check(flag.Set("out", base+".s"))
	check(flag.Set("stubs", base+".go"))
	check(flag.Set("pkg", filepath.Base(filepath.Dir(filepath.Join("simd", group)))))
	build.Generate()
	text, err := os.ReadFile(base + ".s")
	check(err)
	routines := strings.Split(string(text), separator)
	for i := 1; i < len(routines); i++ {
		for prefix, encoding := range encodings {
			if strings.HasPrefix(routines[i], prefix) {
				routines[i] = encoding.apply(routines[i])
			}
		}
		routines[i] = encodePrefetches(routines[i])
		checkRegisters(routines[i])
	}
	check(os.WriteFile(base+".s", []byte(strings.Join(routines, separator)), 0o644))
}

var needs512 = regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b|// Requires:.*AVX512`)

// checkRegisters fails if an AVX2 routine needs AVX-512. The allocator hands out Y16 and above without a warning.
func checkRegisters(routine string) {
	name, _, _ := strings.Cut(routine, "(")
	if found := needs512.FindString(routine); found != "" && strings.HasSuffix(name, AVX2.Name) {
		log.Fatalf("%s needs AVX-512: %s", name, found)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
