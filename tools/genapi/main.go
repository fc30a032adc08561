// Command genapi writes the glue between the headers and the Go bodies: a C entry point and a cgo export for each
// function that a header declares and package capi defines. The comment of that package gives the rules. It also writes
// the table from which the C tests misuse every function.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/format"
	"os"
)

// main runs at the top of the project.
func main() {
	if err := generate(); err != nil {
		fmt.Fprintln(os.Stderr, "genapi:", err)
		os.Exit(1)
	}
}

func generate() error {
	api, err := readHeaders("include")
	if err != nil {
		return err
	}
	bodies, err := readBodies("capi")
	if err != nil {
		return err
	}
	cText, goText, err := emit(api, bodies)
	if err != nil {
		return err
	}
	if goText, err = format.Source(goText); err != nil {
		return err
	}
	return errors.Join(writeIfChanged("build/entries.c", cText), writeIfChanged("capi/exports.gen.go", goText),
		writeIfChanged("build/every_export.c", exportTable(api)))
}

// writeIfChanged leaves the time of an unchanged file alone, for make.
func writeIfChanged(path string, text []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, text) {
		return nil
	}
	return os.WriteFile(path, text, 0o666)
}
