package records

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
)

func readAll(file []byte) (all []string, err error) {
	for r := NewReader(bytes.NewReader(file), "data"); ; {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return all, err
		}
		all = append(all, string(record))
	}
}

func TestAnEmptyRecordHasTensorFlowsBytes(t *testing.T) {
	if got := string(Append(nil, nil)); got != "\x00\x00\x00\x00\x00\x00\x00\x00)\x03\x98\x07\xd8\xea\x82\xa2" {
		t.Errorf("got %q", got)
	}
}

func TestRecordsOfAnySizeComeBack(t *testing.T) {
	var file []byte
	var want []string
	for i, size := range []int{0, 1, bufferBytes - checksumBytes, bufferBytes, 3, 17 << 20, 0} {
		want = append(want, strings.Repeat(string(rune('a'+i)), size))
		file = Append(file, []byte(want[i]))
	}
	if got, err := readAll(file); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d records and %v", len(got), err)
	}
}

func TestEveryCutAndEveryFlipIsDataLoss(t *testing.T) {
	first := Append(nil, []byte("one"))
	file := Append(slices.Clone(first), []byte("two"))
	check := func(damaged []byte) {
		t.Helper()
		got, err := readAll(damaged)
		if len(got) != 1 || status.CodeOf(err) != status.DataLoss ||
			!strings.Contains(err.Error(), "data: the record at offset 19") {
			t.Errorf("%q gave %q and %v", damaged, got, err)
		}
	}
	for at := len(first); at < len(file); at++ {
		flipped := slices.Clone(file)
		flipped[at] ^= 4
		check(flipped)
		if at > len(first) {
			check(file[:at])
		}
	}
	huge := binary.LittleEndian.AppendUint64(nil, 1<<64-1)
	check(slices.Concat(first, binary.LittleEndian.AppendUint32(huge, Checksum(huge))))
}

func TestOtherKindsOfFileAreNamed(t *testing.T) {
	for start, says := range map[string]string{"\x1f\x8b": "GZIP", "\x78\x9c": "ZLIB", "a,b": "not be a TFRecord"} {
		if _, err := readAll([]byte(start + "0123456789ab")); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gave %v", start, err)
		}
	}
}
