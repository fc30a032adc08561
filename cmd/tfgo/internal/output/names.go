package output

import (
	"strconv"
	"strings"
	"unicode"
)

// maxNameBytes leaves room for a number and an extension in the 255 bytes that file systems allow.
const maxNameBytes = 200

// names hands out the names of files in one folder: plain ones, which differ by more than their case.
type names map[string]int

func (taken names) add(wish string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.N) || strings.ContainsRune("-_. +", r) {
			return r
		}
		return '_'
	}, wish)
	name = strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
	if name == "" || name[0] == '.' || name[0] == '-' {
		name = "_" + name
	}
	for base := name; ; name = base + "-" + strconv.Itoa(taken[strings.ToLower(base)]) {
		if taken[strings.ToLower(name)] == 0 {
			taken[strings.ToLower(name)] = 1
			return name
		}
		taken[strings.ToLower(base)]++
	}
}

func fileNames(wishes []string) []string {
	taken, chosen := names{}, make([]string, len(wishes))
	for i, wish := range wishes {
		chosen[i] = taken.add(wish)
	}
	return chosen
}
