package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const header = `
typedef struct TF_Box TF_Box;
// TF_CAPI_EXPORT extern void TF_InAComment(void);
TF_CAPI_EXPORT extern int TF_BoxSum(const TF_Box* box, const float* values,
    int count, void (*done)(void* a, int b), TF_Status* status);`

// generateFrom returns all that is written for the header, a Go body and some C.
func generateFrom(t *testing.T, body, c string) (string, error) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"include/box.h": header, "capi/front/box.h": c, "build/other": "",
		"capi/box.go": "package capi\nvar boxes = handle.NewTable[box](\"TF_Box\")\n" + body,
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	err := generate()
	var all []byte
	for _, path := range []string{"build/entries.c", "capi/exports.gen.go", "build/every_export.c"} {
		text, _ := os.ReadFile(path) // After an error there is none.
		all = append(all, text...)
	}
	return string(all), err
}

const soundBody = "func TF_BoxSum(b *box, values []float32, done uintptr) int"

func TestArgumentsAreCheckedAndDescribed(t *testing.T) {
	text, err := generateFrom(t, soundBody, "static inline bool tfgo_quick_TF_BoxSum(tfgo_call* call) {}")
	for _, want := range []string{
		`boxes.Get(token(box_), "box")`, `array[float32](values_).slice(int(count_), "values")`, "*at[int32](returned) = -1",
		"if (!tfgo_quick_TF_BoxSum(&call, &returned.value, box, values, count, done))",
		`{"box", "TF_Box", OBJECT}, {"values", "float", MEMORY}, {"count", "int", NUMBER}, {"done", "function", CALLBACK}`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("there is no %s; the error is %v", want, err)
		}
	}
}

func TestAHeaderAndItsBodyMustAgree(t *testing.T) {
	for _, c := range []struct{ body, c, says string }{
		{"", "", "must be defined once"},
		{soundBody, "int TF_BoxSum(void) {}", "must be defined once"},
		{soundBody + "\nfunc TF_Extra()", "", "TF_Extra is defined in capi, and no header"},
		{"func TF_BoxSum(b *box, values []float32) int", "", "no parameter for done"},
		{"func TF_BoxSum(b *box, values []float32, done uintptr)", "", "whether there is a result"},
		{"func TF_BoxSum(b *box, values []float32, done uintptr) (int, error)", "", "fails by throwing"},
	} {
		if _, err := generateFrom(t, c.body, c.c); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q gave %v, want %q", c.body, err, c.says)
		}
	}
}
