package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"libtfgo/runtime/base/buffer"
)

func TestServePredictsInRowsAndColumns(t *testing.T) {
	inFolder(t, adder(2).at("sum"), files{"frozen.pbtxt": frozen},
		echo("tag string -1", "signal int64 -1,2", "on bool -1").at("three"), echo("image_bytes string -1").at("bytes"),
		echo("text string *").at("text"), echo("x double *").at("any"), echo("a float -1", "b float -1").at("two"),
		files{"c": `model_config_list {config: [{name: "sum" base_path: "sum"}, {name: "three" base_path: "three"},
			{name: "bytes" base_path: "bytes"}, {name: "te:xt/é" base_path: "text"}, {name: "any" base_path: "any"},
			{name: "two" base_path: "two"}, {name: "frozen" base_path: "frozen.pbtxt"}]}`})
	s := startServing(t, "--model_config_file=c")
	const row = `{"on": true, "signal": [1, 9007199254740993], "tag": "foo"}`
	const columns = `{"on": [true], "signal": [[1, 2]], "tag": ["foo"]}`
	s.check([]exchange{
		{"sum:predict", `{"instances": [1.0, 2, 5e0]}`, `200 {"predictions": [3.0, 4.0, 7.0]}`},
		{"sum/versions/1:predict", `{"instances": [[1], [2]]}`, `200 {"predictions": [[3.0], [4.0]]}`},
		{"sum:predict", `{"instances": [{"x": [1]}], "parameters": {}}`, `200 {"predictions": [[3.0]]}`},
		{"sum:predict", "\ufeff{\r\n\"inputs\": [[0.5]],\r\n\"signature_name\": \"\"}\r\n", `200 {"outputs": [[2.5]]}`},
		{"sum:predict", `{"inputs": {"x": 1}, "signature_name": "serving_default"}`, `200 {"outputs": 3.0}`},
		{"sum:predict", `{"inputs": [NaN, Nan, Infinity,-Infinity]}`, `200 {"outputs": [NaN, NaN, Infinity, -Infinity]}`},
		{"any:predict", `{"inputs": [0.1, 1e300, NaN]}`, `200 {"outputs": [0.1, 1e+300, NaN]}`},
		{"any:predict", `{"inputs": []}`, `200 {"outputs": []}`},
		{"three:predict", `{"instances": [` + row + `, ` + row + `]}`, `200 {"predictions": [` + row + `, ` + row + `]}`},
		{"three:predict", `{"inputs": ` + columns + `}`, `200 {"outputs": ` + columns + `}`},
		{"two:predict", `{"inputs": {"a": [1], "b": [2, 3]}}`, `200 {"outputs": {"a": [1.0], "b": [2.0, 3.0]}}`},
		{"bytes:predict", `{"instances": [{"b64": "/w=="}, "a"]}`, `200 {"predictions": [{"b64": "/w=="}, {"b64": "YQ=="}]}`},
		{"te%3Axt%2F%C3%A9:predict", `{"inputs": ["a \"NaN\\", "NaN", {"b64": "/w=="}]}`,
			`200 {"outputs": ["a \"NaN\\", "NaN", {"b64": "/w=="}]}`},
		{"frozen:predict", `{"instances": [[1, 2]]}`, `200 {"predictions": [[2.0, 6.0]]}`},
		{"frozen:predict", `{"inputs": {"x": [[1, 2]], "b": 1}}`, `200 {"outputs": [[3.0, 7.0]]}`},
		{"frozen/metadata", "", `200 …"serving_default": { "inputs": {…"x": { "name": "x:0", "dtype": "DT_FLOAT"`},
		{"sum/metadata", "", `200 { "metadata": { "signature_def": { "signature_def": { "classes": {…"size": "-1"…` +
			`"model_spec": { "name": "sum", "version": "1", "signature_name": "" }`},
		{"sum", "", `200 { "model_version_status": [ { "version": "1", "state": "AVAILABLE", ` +
			`"status": { "error_code": "OK", "error_message": "" } } ] }`},
	}...)
	before := buffer.InUse()
	const takesX = `\"x\" (float32 [?, 1])`
	s.check([]exchange{
		{"half:predict", `{}`, `404 {"error": "Servable not found for request: Latest(half); the models are: sum, three`},
		{"sum/versions/7:predict", `{}`, `404 …Specific(sum, 7); the versions that serve are: 1"}`},
		{"sum/versions/7", "", `404 …Specific(sum, 7)`},
		{"sum/versions/99999999999999999999", "", `400 …is too large`},
		{"sum/labels/new:predict", `{}`, `400 …has no label \"new\"`},
		{"sum:predict", "", `400 …needs POST, not GET`},
		{"sum:guess", `{}`, `400 …a path is /v1/models/NAME`},
		{"/", "", `404 {"error": "there is nothing at`},
		{"sum:predict", `[1]`, `400 …must be a JSON object`},
		{"sum:predict", "{\n'inputs': 1}", `400 …line 2, column 1…double quotes`},
		{"sum:predict", `{"inputs": [1`, `400 …ends too early`},
		{"sum:predict", "{\"inputs\": \"caf\xe9\"}", `400 …not UTF-8`},
		{"sum:predict", `{"x": 1}`, `400 …either \"instances\" or \"inputs\"; the model takes ` + takesX},
		{"sum:predict", `{"inputs": 1, "instances": [1]}`, `400 …either`},
		{"sum:predict", `{"instances": []}`, `400 …at least one item`},
		{"sum:predict", `{"inputs": 1, "signature_name": 5}`, `400 …must be a string`},
		{"sum:predict", `{"inputs": 1, "signature_name": "s"}`, `400 …no signature \"s\"…serving_default`},
		{"sum:predict", `{"inputs": {"x:0": 1}}`, `400 …no input \"x:0\"; the model takes ` + takesX},
		{"sum:predict", `{"inputs": [[1, 2]]}`, `400 …` + takesX + ` cannot take the shape [1, 2]`},
		{"sum:predict", `{"inputs": [[1], [1, 2]]}`, `400 …x[1]: its length is 2…` + takesX},
		{"sum:predict", `{"inputs": [1, null]}`, `400 …x[1]: it is null…` + takesX},
		{"sum:predict", `{"inputs": ["one"]}`, `400 …\"one\" is not a number…` + takesX},
		{"sum:predict", `{"inputs": 1e39}`, `400 …` + takesX + ` cannot hold 1e39`},
		{"any:predict", `{"inputs": ` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}`, `400 …300 deep`},
		{"any:predict", `{"inputs": ` + strings.Repeat("[", 1e6), `400 …exceeded max depth`},
		{"two:predict", `{"instances": [1]}`, `400 …by name…\"a\" (float32 [?]), \"b\"`},
		{"two:predict", `{"inputs": {"a": [1]}}`, `400 …the input \"b\" is missing`},
		{"two:predict", `{"instances": [{"a": 1, "b": 2}, {"a": 1}]}`, `400 …instances[1] has: a"`},
		{"frozen:predict", `{"instances": [1, 2]}`, `400 …cannot take the shape [2]`},
		{"three:predict", `{"inputs": {"on": [true], "signal": [[1, 2.5]], "tag": [""]}}`, `400 …signal[0][1]…hold 2.5`},
		{"bytes:predict", `{"instances": [{"b64": "!"}]}`, `400 …image_bytes[0]: illegal base64`},
	}...)
	if after := buffer.InUse(); after != before {
		t.Errorf("bad requests took the memory of tensors from %d to %d bytes", before, after)
	}
}

func TestServeRefusesRowsThatTheOutputsLack(t *testing.T) {
	inFolder(t, savedModel(placeholder("x", "float", "-1")+node("size", "Size", typed("T", "float"), "x"),
		signature("s", port("inputs", "x", "x:0", "float", "-1")+port("outputs", "size", "size:0", "int32", ""))))
	startServing(t, "m").check(
		exchange{"m:predict", `{"inputs": [1, 2]}`, `200 {"outputs": 2}`},
		exchange{"m:predict", `{"instances": [1, 2]}`, `400 …\"size\" is int32 []; send \"inputs\" instead`})
}

func TestServeClassifiesAndRegresses(t *testing.T) {
	inFolder(t, adder(2))
	body := func(signature, rest string) string { return `{"signature_name": "` + signature + `", ` + rest + `}` }
	startServing(t, "m").check([]exchange{
		{"m:regress", body("number", `"examples": [{"x": 1.0}, {"x": [2e0], "n": [1, 2], "m": [1, 2.5], "e": []}]`),
			`200 {"results": [3.0, 4.0]}`},
		{"m:regress", body("number", `"examples": [{"x": NaN}, {"x": [-Infinity]}]`), `200 {"results": [NaN, -Infinity]}`},
		{"m:classify", body("classes", `"context": {"x": 1.5}, "examples": [{"tag": "NaN"}, {"tag": {"b64": "Yg=="}}, {}]`),
			`200 {"results": [[["NaN", 3.5]], [["b", 3.5]], [["none", 3.5]]]}`},
		{"m:regress", `{"examples": [{}]}`, `400 …to regress, a signature must take the strings \"inputs\"…\"number\"`},
		{"m:classify", body("number", `"examples": [{}]`), `400 …one of [\"classes\" \"scores\"]`},
		{"m:regress", body("word", `"examples": [{"x": 1.0}]`), `400 …is string [1, 1], and…must be float32 [1, 1]`},
		{"m:regress", body("number", `"examples": [{"x": 1}]`), `400 …x`},
		{"m:regress", body("number", `"examples": []`), `400 …at least one item`},
		{"m:regress", body("number", `"examples": [{}, 1]`), `400 …examples[1]: it must be an object`},
		{"m:regress", body("number", `"examples": [{"x": [1.0, "a"]}]`), `400 …the feature \"x\": value 1: it is no number`},
		{"m:regress", body("number", `"examples": [{"x": [[1]]}]`), `400 …in a flat list`},
		{"m:regress", body("number", `"examples": [{"x": 1e39}]`), `400 …a float32 cannot hold 1e39`},
		{"m:regress", body("number", `"context": {"n": 9223372036854775808}, "examples": [{}]`), `400 …context…an int64`},
	}...)
}

func TestServeBoundsBodies(t *testing.T) {
	inFolder(t, adder(2))
	s := startServing(t, "m --max-request-bytes=1000")
	padded := func(size int) string { return `{"inputs": 1}` + strings.Repeat(" ", size-13) }
	const tooLarge = `413 {"error": "the request is too large…--max-request-bytes is 1000`
	s.check(exchange{"m:predict", padded(1000), "200 "}, exchange{"m:predict", padded(1001), tooLarge},
		exchange{"m:regress", `{"context": {"tag": "` + strings.Repeat("a", 400) + `"}, "examples": [{}, {}, {}]}`, tooLarge})
	for size, want := range map[int]string{1000: `200 {"outputs": 3.0}`, 100_000: tooLarge} {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = io.WriteString(writer, padded(size)) // Memory takes it.
		writer.Close()
		compressed, chunked := s.request("m:predict", packed.String()), s.request("m:predict", padded(size))
		compressed.Header.Set("Content-Encoding", "gzip")
		chunked.ContentLength = -1
		if got, gotChunked := s.send(compressed), s.send(chunked); !says(got, want) || !says(gotChunked, want) {
			t.Errorf("%d bytes gave %s when compressed, and %s in chunks; want %s", size, got, gotChunked, want)
		}
	}
}
