package main

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestReportsTheMarkedLinesAndNoOthers(t *testing.T) {
	source, err := os.ReadFile("testdata/cases.go")
	if err != nil {
		t.Fatal(err)
	}
	var got, want []string
	for i, line := range strings.Split(string(source), "\n") {
		if strings.HasSuffix(line, "// fault") {
			want = append(want, strconv.Itoa(i+1))
		}
	}
	faults, err := lint("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, fault := range faults {
		got = append(got, strings.Split(fault, ":")[1])
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("want faults on the lines %v, got:\n%s", want, strings.Join(faults, "\n"))
	}
}
