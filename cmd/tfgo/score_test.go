package main

import (
	"fmt"
	"strings"
	"testing"
)

// unary returns a frozen graph in the file m/g.pbtxt, whose output y is one op on its input x.
func unary(dtype, opName, attrs string) files {
	return files{"m/g.pbtxt": placeholder("x", dtype, "-1") + node("y", opName, attrs, "x") + currentVersion}
}

func TestScoringWritesARowForEachRow(t *testing.T) {
	pair, parses := echo("x float -1,2"), unary("string", "StringToNumber", "")
	for name, c := range map[string]struct {
		model            files
		csv, flags, want string
		code             int
		err              string
	}{
		"kept columns are no features": {
			model: pair, csv: "a;ID;b\n1,5;007;2\n3;u,v;4\n", flags: "--keep id", err: "takes the columns a, b of",
			want: "line,ID,x_0,x_1\n2,007,1.5,2.0\n3,\"u,v\",3.0,4.0\n",
		},
		"unless they are needed": {
			model: pair, csv: "a,b\n1,NaN\n", flags: "--keep a", want: "line,a,x_0,x_1\n2,1,1.0,NaN\n", err: "columns a, b of",
		},
		"bad rows leave the others": {
			model: pair, csv: "id,a,b\nu,1,\nv,1,2,3\n\nw,\"5,6\nx,7,8\ny,\"1,5\"\nz,\"9\",1.5\nq,2.5,1\n", flags: "--keep id",
			want: "line,id,x_0,x_1\n2,u,,\n3,v,,\n5,w,,\n6,x,7.0,8.0\n7,y,,\n8,z,9.0,1.5\n9,q,2.5,1.0\n", code: 1,
			err: `line 2, column 3 ("b"): the cell is empty…line 3, column 4…line 5, column 2: a cell in quotes…` +
				"line 7, column 2…line 4 is empty…4 of 7 rows failed",
		},
		"a wide row does not hide the header": {
			model: pair, csv: "a,b\n1,2\n1,2,3\n3,4\n", want: "line,x_0,x_1\n2,1.0,2.0\n3,,\n4,3.0,4.0\n", code: 1,
			err: "line 3, column 3",
		},
		"so do rows that the model refuses": {
			model: parses, csv: "x\n1\ntwo\n3\n4\n", want: "line,y\n2,1.0\n3,\n4,3.0\n5,4.0\n", code: 1, err: "line 3: …two",
		},
		"formulas stay text": {
			model: echo("x string -1"), flags: "--keep =id",
			csv:  "=id,x\n-5,=1+1\n@a,\"\t+b\"\n-1+2,-inf\n1,\"two\nlines\"\n2,＝c\n",
			want: "line,'=id,x\n2,-5,'=1+1\n3,'@a,'\t+b\n4,'-1+2,'-inf\n5,1,\"two\nlines\"\n7,2,'＝c\n",
		},
		"names stay distinct": {
			model: echo("line int32 -1"), csv: "line\n7\n", flags: "--keep line", want: "line,line.1,line.2\n2,7,7\n",
		},
		"one row at a time": {model: echo("x bool"), csv: "x\n1\n0\n", want: "line,x\n2,true\n3,false\n"},
		"a fixed batch": {
			model: echo("x int32 2,1"), csv: "x\n1\n2\n3\n", want: "line,x\n2,1\n3,2\n4,3\n", err: "takes exactly 2 rows",
		},
		"one value for a batch": {
			model: unary("float", "Size", typed("T", "float")), csv: "x\n5\n6\n", want: "earlier", code: 1,
			err: `for 2 rows the output "y" is int32 [], which has no part for each; give --batch 1`,
		},
		"and for each row": {
			model: unary("float", "Size", typed("T", "float")), csv: "x\n5\n6\n", flags: "--batch 1",
			want: "line,y\n2,1\n3,1\n",
		},
		"a changing width": {
			model: unary("bool", "Where", typed("T", "bool")), csv: "x\n1\n0\n", flags: "--batch 1", want: "earlier",
			code: 1, err: `at line 3 the output "y" has 0 values for each row, and it had 1 before`,
		},
		"no good row": {model: parses, csv: "x\none\n", want: "earlier", code: 1, err: "1 of 1 row failed"},
		"no good row for long": {
			model: pair, csv: "a,b\n" + strings.Repeat("1,\n", 10_005), want: "earlier", code: 1, err: "first 10000 rows",
		},
		"no such column": {
			model: pair, csv: "x0,x1\n1,2\n", flags: "--keep id", want: "earlier", code: 1,
			err: "line 1 has no column for id; its cells are: x0, x1",
		},
		"no table": {model: pair, csv: "[[1, 2]]", flags: "--format json", want: "earlier", code: 1, err: "only CSV"},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, c.model, files{"t.csv": c.csv, "out.csv": "earlier"})
			run := trial{line: "run m t.csv -o out.csv " + c.flags, code: c.code, err: c.err}
			if c.want != "earlier" {
				run.out = "scored -> out.csv"
			}
			run.check(t)
			if got := contentsOf("out.csv"); got != c.want {
				t.Errorf("the results are %q, and should be %q", got, c.want)
			}
		})
	}
}

func TestScoringReadsPastItsSampleInAnyBatch(t *testing.T) {
	var csv, want strings.Builder
	csv.WriteString("id;x\r\n")
	want.WriteString("line,id,x\n")
	for i := range 20_000 {
		fmt.Fprintf(&csv, "u%d;%d\r\n", i, i)
		fmt.Fprintf(&want, "%d,u%d,%d.0\n", i+2, i, i)
	}
	csv.WriteString("doubt;1,234\r\ncaf\xe9;1,5\r\nsettled;1,234\r\n")
	want.WriteString("20002,doubt,\n20003,café,1.5\n20004,settled,1.234\n")
	inFolder(t, echo("x double -1"))
	for _, batch := range []string{"7", "256", "100000"} {
		got := tfgo(t, "run m - --keep id --batch "+batch, csv.String())
		if got.out != want.String() || !says(got.err, "line 20002…could have a decimal mark") || !says(got.err, "1252") {
			t.Errorf("batches of %s gave %q and end in %q", batch, got.err, got.out[max(len(got.out)-100, 0):])
		}
	}
}

func TestScoringFlagsAndForms(t *testing.T) {
	checkAll(t, echo("x float -1").with("t.csv", "x\n1\n"), []trial{
		{line: "run m t.csv -o o.tsv --json", out: `{"failed":0,"file":"o.tsv","rows":1}`},
		{line: "run m t.csv -o t.csv", code: 2, err: "is one of the inputs"},
		{line: "run m t.csv t.csv -o o.csv", code: 2, err: "one CSV file, and there are 2"},
		{line: "run m t.csv --keep x -o o.npy", code: 2, err: "must end in .csv or .tsv"},
		{line: "run m t.csv --keep x --json", code: 2, err: "give CSV"},
		{line: "run m absent.csv -o o.csv", code: 1, err: "absent.csv: no such file"},
	})
}

func TestARequestToServingRunsTheSignatureThatItNames(t *testing.T) {
	ports := func(output string) string {
		return port("inputs", "x", "x:0", "float", "-1") + port("outputs", "y", output, "float", "-1")
	}
	const request = `{"signature_name": "minus", "instances": [{"x": 1}]}`
	graph := metaGraph(`"serve"`, placeholder("x", "float", "-1")+node("neg", "Neg", typed("T", "float"), "x"),
		signature("serving_default", ports("x:0"))+signature("minus", ports("neg:0")))
	checkAll(t, files{"m/saved_model.pbtxt": graph, "r.json": request}, []trial{
		{line: "run m r.json", out: "[-1.0]"},
		{line: "run m - -s minus", stdin: request, out: "[-1.0]"},
		{line: "run m -", stdin: request, code: 1, err: `it asks for the signature "minus"…--signature minus`},
		{line: "run m r.json", files: files{"r.json": `{"signature_name": "", "inputs": [1]}`}, out: "[1.0]"},
	})
}

func TestWhatSystemsLeaveInFoldersIsPassedOver(t *testing.T) {
	inFolder(t, echo("x float -1"), files{"f/a.json": "[1]", "f/Thumbs.db": "\xd0\xcf", "f/desktop.ini": "[", "f/~$a": ""})
	trial{line: "run m f", out: "x float32 [1] [1.0]"}.check(t)
}
