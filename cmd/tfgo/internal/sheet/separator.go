package sheet

import (
	"cmp"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// NoSeparator is the separator of a table in which each line is one cell.
const NoSeparator = '\n'

var separatorLine = regexp.MustCompile(`^(?i)"?sep=(.)"?[,;\t ]*$`)

// chooseSeparator looks at the first lines, unless the options or a line such as sep=; say what the separator is.
func (s *splitter) chooseSeparator(specs []model.Spec, options Options) {
	const sampleLines = 200
	var head []string
	for size := 0; len(head) < sampleLines && size < sampleBytes; {
		line, found := s.takeLine()
		if !found {
			break
		}
		head, size = append(head, line), size+len(line)
	}
	s.separator = options.Separator
	if len(head) > 0 && separatorLine.MatchString(head[0]) {
		declared, _ := utf8.DecodeRuneInString(separatorLine.FindStringSubmatch(head[0])[1])
		s.separator, head = cmp.Or(s.separator, declared), head[1:]
	}
	s.untake(head)
	if s.separator == 0 {
		s.separator = guessSeparator(head, specs, options)
	}
}

func guessSeparator(head []string, specs []model.Spec, options Options) rune {
	isText := func(spec model.Spec) bool { return spec.DType == tensor.String }
	candidates, usual := "\t;,| ", ','
	if options.Decimal == ',' {
		candidates, usual = "\t;|", ';'
	} else if slices.ContainsFunc(specs, isText) {
		candidates = "\t;,|"
	}
	// Under a header that is only the name of a text, commas and the like are part of the text.
	if needed := model.Required(specs); len(needed) == 1 && isText(needed[0]) && len(head) > 0 {
		name := strings.Trim(head[0], `"`)
		if len(options.Columns) == 1 && fold(name) == fold(options.Columns[0]) || fold(name) == fold(needed[0].Name) {
			return NoSeparator
		}
	}
	return cmp.Or(commonestSeparator(head, candidates), usual)
}

// commonestSeparator returns the candidate that splits the most rows alike, the first of equals, or 0. Spaces count
// only where nothing else does.
func commonestSeparator(head []string, candidates string) (best rune) {
	bestCount := 0
	for _, candidate := range candidates {
		if candidate == ' ' && best != 0 {
			continue
		}
		trial := splitter{separator: candidate, maxCellBytes: math.MaxInt, err: io.EOF, line: len(head)}
		trial.untake(head)
		rows, counts, count := trial.take(len(head), math.MaxInt), map[int]int{}, 0
		for _, r := range rows {
			if r.fields > 1 {
				counts[r.fields]++
				count = max(count, counts[r.fields])
			}
		}
		if count > bestCount && (2*count > len(rows) || rows[len(rows)-1].fields > 1) {
			best, bestCount = candidate, count
		}
	}
	return best
}
