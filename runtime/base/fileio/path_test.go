package fileio

import (
	"testing"

	"libtfgo/runtime/base/status"
)

func TestPathsAreReadAsTensorFlowReadsThem(t *testing.T) {
	for name, want := range map[string]string{
		"a/b": "a/b", "file:///a/b": "/a/b", "file://host/a": "/a", "file:///a%20b": "/a%20b", "file:/a": "file:/a",
		"a/b://c": "a/b://c", "a b://c": "a b://c", "1a://c": "1a://c", "a-b://c": "a-b://c", "://c": "://c",
	} {
		if got, err := Path(name); got != want || err != nil {
			t.Errorf("%q gave %q, %v, want %q", name, got, err, want)
		}
	}
	for name, want := range map[string]status.Code{
		"gs://a/b": status.Unimplemented, "FILE:///a": status.Unimplemented, "a.b3://c": status.Unimplemented,
		"file://a": status.NotFound, "file://": status.NotFound,
	} {
		if _, err := Path(name); status.CodeOf(err) != want {
			t.Errorf("%q gave %v, want code %d", name, err, want)
		}
	}
}
