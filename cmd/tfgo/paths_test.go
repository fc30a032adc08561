package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
)

func TestEveryPathMayHaveAScheme(t *testing.T) {
	inFolder(t)
	here, bag := "file://"+status.Must(os.Getwd())+"/", status.Must(filepath.Glob("samples/*bag*"))[0]
	for line, written := range map[string]string{
		"run @demo @" + bag + " -o @a.json":                "a.json",
		"run @demo file=@" + bag + " -o @b.json":           "b.json",
		"profile @demo @" + bag + " --trace @trace.json":   "trace.json",
		"profile @demo @" + bag + " --logdir @logs --json": "logs/plugins/profile",
	} {
		got := tfgo(t, strings.ReplaceAll(line, "@", here), "")
		if _, err := os.Stat(written); got.code != 0 || err != nil {
			t.Errorf("%s gave %+v, and then %v", line, got, err)
		}
	}
	const refusal = `the file system "gs"`
	for _, c := range []trial{
		{line: "compile gs://bucket/module.pb", code: 1, err: refusal},
		{line: "run demo gs://bucket/a.png", code: 2, err: refusal},
		{line: "run demo file=gs://bucket/a.png", code: 2, err: refusal},
		{line: "run demo samples -o gs://bucket/a.json", code: 2, err: refusal},
	} {
		c.check(t)
	}
}
