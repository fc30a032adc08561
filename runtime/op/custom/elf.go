package custom

import (
	"debug/elf"
	"encoding/binary"
	"strings"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
)

// sharedObject is a 64-bit little-endian ELF file. It takes only the layouts from package elf, whose reader would add
// 0.2 MB to the library. Its methods throw.
type sharedObject struct {
	file     *fileio.File
	sections []elf.Section64
}

// readObject checks that the file has all that the loader would map, since touching a page beyond its end is fatal.
func readObject(file *fileio.File) sharedObject {
	const magic = elf.ELFMAG + string(rune(elf.ELFCLASS64)) + string(rune(elf.ELFDATA2LSB))
	o, start := sharedObject{file: file}, make([]byte, len(magic))
	if file.Fill(start, 0) != nil || string(start) != magic {
		status.Throw(status.Errorf(status.NotFound, "%s is not a shared library for 64-bit Linux", file.Name()))
	}
	header := readArray[elf.Header64](o, 0, 1)[0]
	for _, segment := range readArray[elf.Prog64](o, header.Phoff, uint64(header.Phnum)) {
		o.mustHave(segment.Off, segment.Filesz)
	}
	o.sections = readArray[elf.Section64](o, header.Shoff, uint64(header.Shnum))
	return o
}

func (o sharedObject) mustHave(offset, size uint64) {
	if end := uint64(o.file.Size); offset > end || size > end-offset {
		status.Throw(status.Errorf(status.DataLoss, "%s is cut off or damaged: it has %d bytes, and needs %d from offset %d",
			o.file.Name(), end, size, offset))
	}
}

func readArray[T any](o sharedObject, offset, count uint64) []T {
	size := count * uint64(binary.Size(new(T)))
	o.mustHave(offset, size)
	data, items := make([]byte, size), make([]T, count)
	status.Check(o.file.Fill(data, int64(offset)))
	status.Must(binary.Decode(data, binary.LittleEndian, items))
	return items
}

// namesIn returns the names of those entries of a kind of section for which pick gives an offset other than 0.
func namesIn[T any](o sharedObject, kind elf.SectionType, pick func(T) uint64) (names []string) {
	for _, section := range o.sections {
		if elf.SectionType(section.Type) != kind || int(section.Link) >= len(o.sections) {
			continue
		}
		table := o.sections[section.Link]
		text := string(readArray[byte](o, table.Off, table.Size))
		for _, entry := range readArray[T](o, section.Off, section.Size/uint64(binary.Size(new(T)))) {
			if offset := pick(entry); offset > 0 && offset < uint64(len(text)) {
				name, _, _ := strings.Cut(text[offset:], "\x00")
				names = append(names, name)
			}
		}
		break // A file has one section of each of these kinds.
	}
	return names
}

// neededSymbols returns those that another file must define.
func (o sharedObject) neededSymbols() []string {
	return namesIn(o, elf.SHT_DYNSYM, func(symbol elf.Sym64) uint64 {
		if elf.SectionIndex(symbol.Shndx) != elf.SHN_UNDEF || elf.ST_BIND(symbol.Info) != elf.STB_GLOBAL {
			return 0
		}
		return uint64(symbol.Name)
	})
}

func (o sharedObject) neededLibraries() []string {
	return namesIn(o, elf.SHT_DYNAMIC, func(entry elf.Dyn64) uint64 {
		if elf.DynTag(entry.Tag) != elf.DT_NEEDED {
			return 0
		}
		return entry.Val
	})
}
