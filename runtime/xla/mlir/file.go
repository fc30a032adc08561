// Package mlir reads the container of MLIR bytecode: its tables, and its tree of operations. What an attribute or a
// type means is up to its dialect, so those stay bytes until the caller opens them.
package mlir

import (
	"bytes"
	"slices"

	"libtfgo/runtime/base/status"
)

const magic = "ML\xefR"

// The versions of the container, by what each has added.
const (
	withDialectVersions = 1
	withRegionSections  = 2
	withUseOrders       = 3
	withOptionalPlaces  = 4
	withProperties      = 5
	newestVersion       = 6
)

// The ids of the sections. The others hold resources and the versions of dialects.
const (
	stringSection     = 0
	dialectSection    = 1
	entrySection      = 2
	entrySizeSection  = 3
	operationSection  = 4
	propertiesSection = 8
	numSections       = 9
)

// File is parsed bytecode. It never changes, so any number of threads may read it.
type File struct {
	// Producer names the program that wrote the file, and its version.
	Producer string
	// Top holds the outermost operations.
	Top Block

	data              []byte
	version           uint64
	strings, dialects []string
	names             []Name
	attributes, types []Entry
	properties        []Cursor
}

// Name is that of an operation.
type Name struct{ Dialect, Operation string }

// String returns the name as MLIR's text has it.
func (n Name) String() string { return n.Dialect + "." + n.Operation }

// Entry is an attribute or a type.
type Entry struct {
	// Dialect is empty for an entry that is stored as text.
	Dialect string
	// Index tells the entry from the others of its table.
	Index    int
	contents Cursor
}

// Open returns the number that the entry's dialect has for its kind, and a cursor for what follows that.
func (e *Entry) Open() (code uint64, rest Cursor) {
	rest = e.contents
	if e.Dialect != "" {
		code = rest.Uint()
	}
	return code, rest
}

// IsBytecode reports whether data starts as MLIR bytecode does.
func IsBytecode(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Parse reads bytecode, and keeps data. It calls admit with the producer before it reads what follows that. It throws
// INVALID_ARGUMENT for a damaged file, and UNIMPLEMENTED for a container that is too new.
func Parse(data []byte, admit func(producer string)) *File {
	f := &File{data: data}
	c := Cursor{file: f, end: len(data)}
	if string(c.bytes(uint64(len(magic)))) != magic {
		c.Damaged("it does not start as MLIR bytecode does")
	}
	f.version, f.Producer = c.Uint(), c.terminated()
	admit(f.Producer)
	if f.version > newestVersion {
		status.Throw(status.Unimplementedf("the module, from %.40q, is too new: it has version %d of MLIR's bytecode, "+
			"and this library reads 0 to %d", f.Producer, f.version, newestVersion))
	}
	var sections [numSections]*Cursor
	for !c.AtEnd() {
		id, contents := c.section()
		if id >= numSections || sections[id] != nil {
			c.Damaged("the section %d is unknown or repeated", id)
		}
		sections[id] = &contents
	}
	if missing := slices.Index(sections[:operationSection+1], nil); missing >= 0 {
		c.Damaged("the section %d is missing", missing)
	}
	f.readStrings(sections[stringSection])
	f.readDialects(sections[dialectSection])
	f.readEntries(sections[entrySizeSection], sections[entrySection])
	f.readProperties(sections[propertiesSection])
	f.Top = readTop(sections[operationSection])
	return f
}

// readStrings reads the sizes, from the last to the first, and then the strings. Each ends in a zero byte.
func (f *File) readStrings(c *Cursor) {
	sizes := make([]uint64, c.Count())
	for i := range slices.Backward(sizes) {
		sizes[i] = c.Uint()
	}
	f.strings = make([]string, len(sizes))
	for i, size := range sizes {
		f.strings[i] = string(bytes.TrimSuffix(c.bytes(size), []byte{0}))
	}
}

// textSince reads the index of a string, which has a flag from some version on.
func (c *Cursor) textSince(version uint64) (string, bool) {
	if c.file.version < version {
		return c.Text(), false
	}
	index, flag := c.flagged()
	return c.textAt(index), flag
}

func (c *Cursor) dialect() string { return *item(c, "dialect", c.file.dialects, c.Uint()) }

func (f *File) readDialects(c *Cursor) {
	for range c.Count() {
		name, hasVersion := c.textSince(withDialectVersions)
		if hasVersion {
			c.section()
		}
		f.dialects = append(f.dialects, name)
	}
	if f.version >= withOptionalPlaces {
		c.Uint() // The number of names.
	}
	for !c.AtEnd() {
		dialect := c.dialect()
		for range c.Count() {
			name, _ := c.textSince(withProperties)
			f.names = append(f.names, Name{dialect, name})
		}
	}
}

// readEntries cuts the contents by the sizes, which come in groups of one dialect.
func (f *File) readEntries(sizes, contents *Cursor) {
	attributes, types := sizes.Count(), sizes.Count()
	entries := make([]Entry, 0, sizes.fitting(uint64(attributes+types)))
	for len(entries) < attributes+types {
		dialect := sizes.dialect()
		for range sizes.Count() {
			size, isBinary := sizes.flagged()
			entry := Entry{Index: len(entries), contents: contents.part(size)}
			if isBinary {
				entry.Dialect = dialect
			}
			entries = append(entries, entry)
		}
	}
	f.attributes, f.types = entries[:attributes], entries[attributes:]
}

func (f *File) readProperties(c *Cursor) {
	if c == nil || c.AtEnd() {
		return
	}
	f.properties = make([]Cursor, c.Count())
	for i := range f.properties {
		f.properties[i] = c.part(c.Uint())
	}
}
