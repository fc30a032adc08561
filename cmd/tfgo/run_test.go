package main

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
)

func TestTheDemoClassifiesItsSamples(t *testing.T) {
	inFolder(t)
	got := tfgo(t, "run demo --json "+strings.Join(status.Must(filepath.Glob("samples/*.png")), " "), "")
	right := 0
	for line := range strings.Lines(got.out) {
		var result struct {
			Input   string
			Outputs struct{ Label string }
		}
		status.Check(json.Unmarshal([]byte(line), &result))
		if result.Input == "samples/"+result.Outputs.Label+".png" {
			right++
		}
	}
	if right < 9 || got.code != 0 || got.err != "" {
		t.Errorf("%d of ten are right in %v", right, got)
	}
}

func TestRunTakesItsInputsFromArguments(t *testing.T) {
	two := func() files { return echo("a float -1", "b int32") }
	checkAll(t, files{"g.pbtxt": frozen, "x.json": "[[1, 2]]", "a.json": "[1, 2]", "b.json": "7"}, []trial{
		{line: "run demo samples/bag.png", out: "label \"bag\"\nprobability 0.99"},
		{line: "run demo samples", out: "samples/ankle-boot.png\n label \"ankle-boot\"…samples/trouser.png\n"},
		{line: "run demo -", stdin: contentsOf(filepath.Join(examples, "classify/samples/bag.png")), out: `label "bag"`},
		{line: "run g.pbtxt x.json", out: "y float32 [1, 2] [[2.0, 6.0]]\n"},
		{line: "run g.pbtxt x.json --value b=0.5 --json", out: `{"input": "x.json", "outputs": {"y": [[2.5, 6.5]]}}` + "\n"},
		{
			line: "run g.pbtxt x:0=- --fetch product,w --json", stdin: "3,4",
			out: `{"outputs": {"product": [[6.0, 12.0]], "w": [2.0, 3.0]}}`,
		},
		{line: "run g.pbtxt product=x.json", out: "[[1.0, 2.0]]"},
		{line: "run g.pbtxt --fetch w", out: "w float32 [2]"},
		{line: "run g.pbtxt x=1.json", files: files{"x=1.json": "[5, 5]"}, out: "[[10.0, 15.0]]"},
		{line: "run g.pbtxt x.txt --format json", files: files{"x.txt": "[1, 1]"}, out: "[[2.0, 3.0]]"},
		{line: "run m a=a.json b=b.json", files: two(), out: "a float32 [2] [1.0, 2.0]\nb 7\n"},
		{line: "run m a.json b=b.json", files: two(), out: "a float32 [2] [1.0, 2.0]\nb 7\n"},
		{line: "run m --value s=a=b", files: echo("s string -1"), out: `["a=b"]`},
		{line: "run m x.json --format bytes", files: echo("s string"), out: `s "[[1, 2]]"`},
		{line: "run m x.wav", files: echo("s string -1").with("x.wav", "RIFF\xff"), out: `[{"b64": "UklGRv8="}]`},
		{line: "run m -s negate --value x=2", files: several, out: "y -2.0"},
		{line: "run m --tags serve,gpu x.json", files: several, out: "[[2.0, 6.0]]"},
		{
			line: "run m -s python a.json b.json", files: several, code: 1,
			err: "tfgo: libtfgo has no kernel for: PyFuncStateless\n",
		},
		{line: "run m a.json", files: two(), code: 1, err: "a.json: it holds one value, and the model takes 2 inputs"},
		{line: "run g.pbtxt gone.npy", code: 1, err: "tfgo: gone.npy: no such file"},
		{line: "run g.pbtxt x=gone.npy", code: 1, err: "tfgo: gone.npy: no such file"},
		{line: "run g.pbtxt b.json", code: 1, err: `the input "x" (float32 [?, 2]) cannot take`},
		{line: "run g.pbtxt x.bin", files: files{"x.bin": "\x00\xff\x01"}, code: 1, err: "it is not a .npy"},
		{
			line: "run g.pbtxt x.csv", files: files{"x.csv": zipOf(files{"xl/workbook.xml": ""})}, code: 1,
			err: "save the sheet as CSV",
		},
		{line: "run m x.json", files: several, code: 2, err: `signatures are ["negate" "python"]; choose with`},
		{line: "run g.pbtxt", code: 2, err: `"x" is missing; the model takes "x" (float32 [?, 2])`},
		{line: "run g.pbtxt z=x.json", code: 2, err: `no input "z"; the model takes "x"…optionally "b"`},
		{line: "run g.pbtxt x.json --fetch y:1", code: 2, err: `no output "y:1"; the model gives "y"`},
		{line: "run g.pbtxt x=[1,2]", code: 2, err: "write --value 'x=[1,2]'"},
		{line: "run g.pbtxt x=x.json x=x.json", code: 2, err: "given twice"},
		{line: "run g.pbtxt - b=-", code: 2, err: "only one input can come from standard input"},
		{line: "run m a=a.json b=b.json x.json", files: two(), code: 2, err: `no input left for "x.json"`},
	})
}

func TestOneBadInputLosesNoOther(t *testing.T) {
	checkAll(t, files{"g.pbtxt": frozen, "a.json": "[1, 1]", "bad.json": "[1", "c.json": "[2, 2]"}, []trial{
		{line: "run g.pbtxt a.json bad.json gone c.json", code: 1,
			out: "a.json\n y…[[2.0, 3.0]]\nc.json\n y…[[4.0, 6.0]]",
			err: "tfgo: bad.json: line 1, column 3: the JSON ends too early\ntfgo: gone: no such…tfgo: 2 of 4 runs failed\n"},
		{
			line: "run g.pbtxt bad.json c.json --json", code: 1,
			out: `{"input": "bad.json", "error": "line 1…{"input": "c.json", "outputs"`, err: "1 of 2 runs",
		},
		{line: "run g.pbtxt - --json", stdin: "[1, 1]\n[1,\n\n[2, 2]\n", code: 1,
			out: `"line": 1, "outputs"…"line": 2, "error"…"line": 4, "outputs": {"y": [[4.0, 6.0]]}`,
			err: "standard input:2: line 2"},
		{
			line: "run demo a.txt samples/bag.png", files: files{"a.txt": "no image"}, code: 1, out: `"bag"`,
			err: "a.txt: DecodeImage",
		},
	})
}

func TestJSONIsReadAndWrittenExactly(t *testing.T) {
	for _, c := range []struct{ input, given, want, err string }{
		{
			"x float *", `[0.1, 1e30, -0.0, 3, NaN, -Infinity, "Infinity", "1.5"]`,
			`[0.1, 1e+30, -0.0, 3.0, "NaN", "-Infinity", "Infinity", 1.5]`, "",
		},
		{"x double *", "\ufeff{\r\n\"x\": 0.30000000000000004\r\n}\r\n", "0.30000000000000004", ""},
		{"x half *", "[0.5, 65504]", "[0.5, 65504.0]", ""},
		{"x bfloat16 *", "1.5", "1.5", ""},
		{
			"x int64 *", "[9223372036854775807, -9007199254740993, 9007199254740993.0, 1e3, -0.0]",
			"[9223372036854775807, -9007199254740993, 9007199254740993, 1000, 0]", "",
		},
		{"x uint64 *", "18446744073709551615", "18446744073709551615", ""},
		{"x qint8 *", "[-3]", "[-3]", ""},
		{"x bool *", "[true, 0, 1]", "[true, false, true]", ""},
		{"x complex64 *", `[{"re": 1, "im": -2}, 3]`, `[{"re": 1.0, "im": -2.0}, {"re": 3.0, "im": 0.0}]`, ""},
		{"x string *", `["é <NaN>", {"b64": "/wA="}, "\u001b\u009b"]`, `["é <NaN>", {"b64": "/wA="}, "\u001b\u009b"]`, ""},
		{"x float *", "[[], []]", "[[], []]", ""},
		{"x float -1,2", "[1, 2]", "[[1.0, 2.0]]", ""},
		{"x float -1,1", "[1, 2]", "[[1.0], [2.0]]", ""},
		{"x float -1", `{"instances": [{"x": 1}, {"x": 2}]}`, "[1.0, 2.0]", ""},
		{"x float -1", `{"inputs": {"other": [1]}}`, "[1.0]", ""},
		{"x float *", "1e39", "", "cannot hold 1e39"},
		{"x half *", "[1, 65520]", "", "x[1]: the input…cannot hold 65520"},
		{"x int8 *", "128", "", "cannot hold 128"},
		{"x uint8 *", "-1", "", "cannot hold -1"},
		{"x int32 *", "1.5", "", "cannot hold 1.5"},
		{"x int32 *", "1e-999999999", "", "cannot hold"},
		{"x bool *", "2", "", "cannot hold 2"},
		{"x float *", `"0x10"`, "", "not a number"},
		{"x string *", "[1]", "", "needs a string"},
		{"x float *", "[[1, 2], [3]]", "", "x[1]: its length is 1"},
		{"x float *", "[1, [2]]", "", "x[1]: it is a list"},
		{"x float *", "[[1, null]]", "", "x[0][1]: it is null"},
		{"x float *", "[\n1,\n]", "", "line 3, column 1…no comma after the last item"},
		{"x float *", "// note\n[1]", "", "line 1, column 1…no comments"},
		{"x float *", "1, 2", "", "line 1, column 2: more follows"},
		{"x float *", `{"a": 1, "b": 2}`, "", `"x" is missing…a, b`},
		{"x float *", strings.Repeat("[", 300) + strings.Repeat("]", 300), "", "nested 300 deep"},
		{"x float *", " \n", "", "it is empty"},
	} {
		want := trial{
			line: "run m x.json --json", files: echo(c.input).with("x.json", c.given), out: `{"x": ` + c.want + "}}",
		}
		if c.err != "" {
			want.code, want.out, want.err = 1, `"error"`, c.err
		}
		checkAll(t, nil, []trial{want})
	}
}

func TestImagesBecomeThePixelsThatAnInputWants(t *testing.T) {
	picture := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{color.RGBA{255, 51, 0, 255}, color.Black})
	picture.Pix[1] = 1
	var asPNG, asGIF bytes.Buffer
	status.Check(png.Encode(&asPNG, picture))
	status.Check(gif.Encode(&asGIF, picture, nil))
	checkAll(t, files{
		"p": asPNG.String(), "g": asGIF.String(), "cut.png": asPNG.String()[:50], "w": "RIFF\x10\x00\x00\x00WEBPVP8 ",
	}, []trial{
		{line: "run m p", files: echo("x uint8 -1,-1,-1,3"), out: "[[[[255, 51, 0], [0, 0, 0]]]]"},
		{
			line: "run m p", files: echo("x float -1,-1,3"), out: "[[[255.0, 51.0, 0.0], [0.0,",
			err: "note: p: pixels go from 0 to 255",
		},
		{
			line: "run m p --pixel-range=-1,1", files: echo("x float 1,3,1,2"),
			out: "[[[[1.0, -1.0]], [[-0.6, -1.0]], [[-1.0, -1.0]]]]",
		},
		{line: "run m p --pixel-range 0,1", files: echo("x float -1,6"), out: "[[1.0, 0.2, 0.0, 0.0, 0.0, 0.0]]"},
		{
			line: "run m p", files: echo("x uint8 -1,1,4,3"), out: "[[[[255, 51, 0], [191, 38, 0], [64, 13, 0], [0, 0, 0]]]]",
			err: "stretched to fit",
		},
		{line: "run m g", files: echo("x uint8 -1,-1,-1,1"), out: "[[[[106], [0]]]]"},
		{line: "run m p", files: echo("x int8 -1,-1,3"), code: 1, err: "cannot hold 255"},
		{line: "run m p", files: echo("x float 5"), code: 1, err: "does not have the shape of one"},
		{line: "run m cut.png", files: echo("x uint8 *"), code: 1, err: "cannot decode the PNG image"},
		{line: "run m w", files: echo("x uint8 *"), code: 1, err: "convert it to PNG or JPEG"},
		{line: "run m p --pixel-range 1", code: 2, err: "two different numbers"},
	})
}

// written returns the regular files below the working directory that are not among those given.
func written(given ...files) (paths []string) {
	status.Check(filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() &&
			!slices.ContainsFunc(given, func(f files) bool { return f[path] == contentsOf(path) && f[path] != "" }) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestRunWritesWholeFilesAndSparesItsInputs(t *testing.T) {
	one := npyFile(1, "'<f4'", "False", "(1, 2)", "\x00\x00\x80\x3f\x00\x00\x00\x40")
	common := files{
		"g.pbtxt": frozen, "y.npy": one, "a/x.json": "[1, 1]", "b/x.json": "[2, 2]", "bad.json": "[", "old.json": "old",
	}
	for _, c := range []struct {
		trial
		written string
	}{
		{trial{line: "run g.pbtxt y.npy -o r.npy", out: "y float32 [1, 2] -> r.npy"}, "r.npy"},
		{trial{
			line: "run g.pbtxt y.npy --fetch y,w -o new/r.NPZ --json", out: `"files": {"y": "new/r.NPZ", "w": "new/r.NPZ"}`,
		}, "new/r.NPZ"},
		{trial{
			line: "run g.pbtxt a/x.json bad.json b/x.json -o r", code: 1, out: "b/x.json\n y…-> r/x-2/y.npy", err: "1 of 3",
		}, "r/x/y.npy r/x-2/y.npy"},
		{trial{line: "run g.pbtxt a b -o old.json"}, "old.json"},
		{trial{
			line:  "run m --value ../../e=1 --value /E=2 --value _e=3 -o r/",
			files: echo("../../e float", "/E float", "_e float"), out: "->",
		},
			"r/_.._.._e.npy r/_E.npy r/_e-2.npy"},
		{trial{line: "run g.pbtxt bad.json -o old.json", code: 1, err: "ends too early"}, ""},
		{trial{line: "run g.pbtxt y.npy -o ./a/../y.npy", code: 2, err: "is one of the inputs"}, ""},
		{trial{line: "run g.pbtxt x=a/x.json -o link.json", code: 2, err: "is one of the inputs"}, ""},
		{trial{line: "run g.pbtxt y.npy -o .", code: 1, err: `"y.npy" is one of the inputs`}, ""},
		{trial{
			line: "run m --value x=1 -o m/assets/v.json", files: echo("x float").with("m/assets/v.json", "{}"), code: 2,
			err: "is one of the inputs",
		}, ""},
		{trial{line: "run g.pbtxt a b -o r.npy", code: 2, err: "can hold one run"}, ""},
		{trial{line: "run g.pbtxt y.npy --fetch y,w -o r.npy", code: 2, err: "can hold one array"}, ""},
		{trial{line: "run g.pbtxt y.npy -o r.csv", code: 2, err: "--out must end in"}, ""},
		{trial{line: `run m --value s="a\u0000" -o r.npy`, files: echo("s string"), code: 1, err: "ends in a zero byte"}, ""},
		{trial{line: "run g.pbtxt y.npy -o /dev/full", code: 1, err: `cannot write "/dev/full": no space left`}, ""},
	} {
		t.Run(c.line, func(t *testing.T) {
			inFolder(t, common, c.files)
			status.Check(os.Symlink("a/x.json", "link.json"))
			c.check(t)
			if got := strings.Join(written(common, c.files), " "); got != c.written {
				t.Errorf("it wrote %q, want %q", got, c.written)
			}
		})
	}
}

func TestResultsInAJSONFileAreThoseThatArePrinted(t *testing.T) {
	inFolder(t)
	const line = "run demo samples/bag.png gone samples/coat.png"
	saved, printed := tfgo(t, line+" -o r.json", ""), tfgo(t, line+" --json", "")
	if contentsOf("r.json") != printed.out || saved.code != 1 || strings.Count(printed.out, "\n") != 3 {
		t.Errorf("the file has %q after %v, and %q was printed", contentsOf("r.json"), saved, printed.out)
	}
}
