package main

import (
	"testing"

	"golang.org/x/text/encoding/unicode"

	"libtfgo/runtime/base/status"
)

func inUTF16(text string, mark unicode.BOMPolicy) string {
	return status.Must(unicode.UTF16(unicode.LittleEndian, mark).NewEncoder().String(text))
}

func TestCSVAsSpreadsheetsSaveItReadsAsACleanFileDoes(t *testing.T) {
	var trials []trial
	const noHeader, columns = "no header was found, so line…--header yes", `the input "x" takes the columns`
	for _, c := range []struct{ csv, flags, note string }{
		{"1.5,-2\n1234.5,4\n", "", noHeader},
		{"1.5,-2\n1234.5,4\n", "--header no", ""},
		{"BMI,b\n1.5,-2\n1234.5,4", "", columns + " BMI, b of the header on line 1"},
		{"\ufeffx0,x1\r\n1.5,-2\r\n1234.5,4\r\n", "", ""},
		{"x1,x2\r1.5,-2\r1234.5,4\r", "", ""},
		{"x2,x5\n1.5,-2\n1234.5,4\n", "", `no column is named "x", so that input takes x2, x5`},
		{"a;b\n1,5;-2\n1234,5;4\n", "", columns},
		{"1,5;-2,0\n1.234,5;4,0\n", "", noHeader},
		{"a\tb\n1,5\t\u22122\n1\u00a0234,5\t4\n", "", columns},
		{"a|b\n1.5|-2\n1'234.5|4\n", "", columns},
		{"1.5e0  -2\n1.2345e+03 4\n", "", noHeader},
		{"sep=;\na;b\n1.5;-2\n1234.5;4\n", "", "header on line 2"},
		{inUTF16("a\tb\r\n1.5\t-2\r\n1234.5\t4\r\n", unicode.UseBOM), "", columns},
		{"gr\xf6\xdfe;b\n1,5;-2\n1234,5;4\n", "", "Windows-1252…größe"},
		{"\n,,\na,b,,\n1.5,-2,,\n  \n,,,\n1234.5,4,,\n,,,\n\n", "", "lines 5, 6 are empty, and were passed over"},
		{",a,b\n,1.5,-2\n,1234.5,4\n", "", columns + " a, b of"},
		{`"a","b"` + "\n" + `"1.5", "-2"` + "\n" + `"1,234.5", 4`, "", columns},
		{"a,b\n\"1,5\",-2\n\"1234,5\",4\n", "", columns},
		{"Sales 2024\n\na,b\n1.5,-2\n1234.5,4\n", "", "above line 3 was left out"},
		{"Sales, by shop;\n;\na;b\n1,5;-2\n1234,5;4\n", "", "above line 3"},
		{"Sales\n1.5,-2\n1234.5,4\n", "", "above line 2"},
		{",0,1\n0,1.5,-2\n1,1234.5,4\n", "", "left out as an index"},
		{"0,1\n1.5,-2\n1234.5,4\n", "--header yes", columns},
		{"id,X_1,X_0\nu,-2,1.5\nv,4,1234.5\n", "", ""},
		{"x,y\n1.5,-2\n1234.5,4\n", "", columns},
		{"name,B,A\nu,-2,1.5\nv,4,1234.5\n", "--columns a,b", ""},
		{"1,500;-2\n1234,500;4,000\n", "--decimal comma --separator semicolon", noHeader},
	} {
		trials = append(trials, trial{
			line: "run m t.CSV " + c.flags, files: files{"t.CSV": c.csv}, out: "x float64 [2, 2] [[1.5, -2.0], [1234.5, 4.0]]\n",
			err: c.note,
		}, trial{
			line: "run m t.CSV --batch 1 " + c.flags, files: files{"t.CSV": c.csv}, err: c.note,
			out: "line,x_0,x_1\n…,1.5,-2.0\n…,1234.5,4.0\n",
		})
	}
	checkAll(t, echo("x double -1,2"), trials)
}

func TestCSVThatIsUnclearNamesTheCause(t *testing.T) {
	var trials []trial
	for _, c := range []struct{ csv, want string }{
		{"a;b\n1;1,234\n", `line 2, column 2 ("b"): 1,234 could have a decimal mark or a thousands separator`},
		{"a;b\n1.234;1\n", `line 2, column 1 ("a"): 1.234 could have`},
		{"a;b\n1,5;2\n3;4.5\n", `line 3, column 2 ("b"): "4.5" is not a number with ',' as its decimal mark`},
		{"a,b\n1,5,2,5\n", "line 2, column 4: the header on line 1 has only 2 columns…--decimal comma"},
		{"sep=,\na,b\n\n1,\n", `line 4, column 2 ("b"): the cell is empty`},
		{"a,b\n1,2\n3\n4,5\n", "line 3, column 2…the row ends after 1 cell"},
		{"1\n2,3\n", "line 1, column 2…the row ends"},
		{"n/a,n/a\n1,2\n", `line 1, column 1: "n/a" is not a number`},
		{"1,x\n1,2\n", `line 1, column 2: "x" is not a number`},
		{"a,b\ncm,kg\n1,2\n", "line 2, column 1…a row of units"},
		{"a,b\n1,2\nTotal,2\n", "line 3, column 1…remove the row of totals"},
		{"a,b\n1,50%\n", "line 2, column 2…without a unit"},
		{"a,b\n1,(2)\n", "with a minus sign before it"},
		{"a,b\n1,1_0\n", "not a number"},
		{"a,b\n1,\"2\n3,4\n", "line 2, column 2: a cell in quotes is not closed"},
		{"0,1\n1.5,2\n", "line 1 counts from 0"},
		{"a,b,c\n1,2,3\n", "rows of 3 columns…choose among a, b, c with --columns"},
		{"x_0,x_0\n1,2\n", `columns 1 and 2 are both named "x_0"`},
		{"a,b\n", "no rows of data"},
		{",,\n", "all its cells are empty"},
		{"", "it is empty"},
		{inUTF16("1,2\n", unicode.IgnoreBOM), "UTF-16 without a byte-order mark"},
	} {
		trials = append(trials, trial{line: "run m t.csv", files: files{"t.csv": c.csv}, code: 1, err: c.want})
	}
	checkAll(t, echo("x double -1,2"), trials)
}

func TestCSVRowsFillTheShapesOfTheInputs(t *testing.T) {
	table := func(csv string, inputs ...string) files { return echo(inputs...).with("t.csv", csv) }
	const line = "run m t.csv --json"
	checkAll(t, nil, []trial{
		{line: line, files: table(
			"Report;;\nNAME ;note;Age\n caf\xe9 ;x;3,0\n\" a;\"\"b\"\"\n\";5\" disk;4\n", "age int32 -1,1", "name string -1"),
			out: `{"age": [[3], [4]], "name": ["café", " a;\"b\"\n"]}`, err: "Windows-1252"},
		{
			line: line, files: table("a,b\n1,2\n", "a float -1", "c float -1"), code: 1, out: "error",
			err: "line 1 has no column for c; its cells are: a, b",
		},
		{line: line, files: table("id,text\n1,a; b\n2,c\n", "text string -1"), out: `{"text": ["a; b", "c"]}`},
		{
			line: line, files: table("one two\nthree four\n", "text string -1"), out: `["one two", "three four"]`,
			err: "line 1 was taken for data",
		},
		{line: line, files: table("1,2\n3,x\n5,6\n", "x float 1,2"), code: 1,
			out: `"line": 1, "outputs": {"x": [[1.0, 2.0]]}…"line": 2, "error"…"line": 3, "outputs": {"x": [[5.0, 6.0]]}`,
			err: "1 of 3 runs"},
		{
			line: line, files: table("x\n1\n\"\"\n2\n", "x float -1"), code: 1, out: "error",
			err: "line 3, column 1…the cell is empty",
		},
		{line: line, files: table("TRUE\nfalse\n", "x bool"), out: `{"x": true}…{"x": false}`, err: "no header"},
		{line: line, files: table("1,2,3,4\n", "x int32 -1,2,2"), out: "[[[1, 2], [3, 4]]]", err: "no header"},
		{line: line, files: table("1,2\n3,4\n", "x int32 -1,2,2"), out: "[[[1, 2], [3, 4]]]", err: "as one example"},
		{line: line, files: table("x\n9007199254740993\n", "x int64 -1"), out: "[9007199254740993]"},
		{line: line, files: table("1.234\t2\n", "x double *"), out: "[[1.234, 2.0]]", err: "taken for a decimal point"},
		{line: line, files: table("1,5\n2,5\n", "x float -1"), code: 1, out: "error", err: "give --decimal comma"},
		{line: line + " --decimal comma", files: table("x\n1,5\n2,5\n", "x float -1"), out: "[1.5, 2.5]"},
		{line: line, files: table("1 234\n", "x float *"), out: "[[1.0, 234.0]]", err: "give --separator none"},
		{line: line + " --separator none", files: table("x\n1 234\n", "x float *"), out: "[1234.0]"},
		{line: line, files: table("text\n\"a, b\"\nc; d\ne, f\n", "text string -1"), out: `["a, b", "c; d", "e, f"]`},
		{
			line: line, files: table("text\r\ngood\r\n\r\nbad\r\n", "text string -1"),
			out: `"lines": [2, 4], "outputs": {"text": ["good", "bad"]}`, err: "line 3 is empty, and was passed over",
		},
		{line: "run m t.csv", files: table("x\n\n1\n", "x int32 -1"), out: "from the lines [3]\nx", err: "line 2 is empty"},
		{
			line: line, files: table("x,y\n,1\n", "x int32 -1"), code: 1, out: "error",
			err: "the cell is empty; fill it in, since int32 has no value that means missing\n",
		},
	})
}
