package checkpoint

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func TestMalformedTablesWithRightChecksums(t *testing.T) {
	single := func(block []byte) []byte { return tableOf(listOf(block), block) }
	empty, growing := blockOf(), [][]byte{record(0, strings.Repeat("k", 1000), nil)}
	for i := range 1000 {
		growing = append(growing, record(1000+i, "k", nil))
	}
	for name, c := range map[string]struct {
		file []byte
		says string
	}{
		"a compressed block claims 4 GiB": {single(append(binary.AppendUvarint(nil, 1<<32-1), 1)), "claims more"},
		"a block is too short":            {single([]byte{0, 0}), "malformed"},
		"too many offsets":                {single([]byte{9, 0, 0, 0, 0}), "malformed"},
		"a prefix of no key":              {single(blockOf(record(5, "a", nil))), "malformed"},
		"a value overruns":                {single(blockOf(record(0, "a", []byte("value"))[:6])), "malformed"},
		"keys grow as a square":           {single(blockOf(growing...)), "times as long"},
		"a key is repeated":               {single(blockOf(record(0, "a", nil), record(1, "", nil))), `"a" is repeated`},
		"a block is listed twice": {
			tableOf(blockOf(record(0, "a", placeOf(0, empty)), record(0, "b", placeOf(0, empty))), empty), "list of blocks",
		},
		"a block lies outside": {tableOf(listOf(make([]byte, 999)), empty), "outside"},
	} {
		if _, err := pairsOf(c.file); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %q", name, err, c.says)
		}
	}
}

func TestACompressedListOfBlocksIsRead(t *testing.T) {
	block := compressed(blockOf(record(0, "key", []byte("value"))))
	pairs, err := pairsOf(tableOf(compressed(listOf(block)), block))
	if err != nil || string(slices.Concat(pairs...)) != "keyvalue" {
		t.Errorf("got %q, %v", pairs, err)
	}
}

func TestSlicesAreFoundBeforeTheWholeIsAllocated(t *testing.T) {
	buffer.LowerLimit(1 << 20)
	defer buffer.LowerLimit(0)
	for dtype, size := range map[tensor.DType]int64{tensor.Uint8: 1 << 30, tensor.String: 8} {
		prefix, whole := saved(t, Item{Name: "w", Value: Floats(1, 2)}), tensor.Shape{1 << 31}
		all := entries{"w": {Dtype: tfpb.DataType(dtype), Shape: tensor.Ranked(whole).Proto()}}
		for _, half := range []*Slice{{whole, []extent{{0, 1 << 30}}}, {whole, []extent{{1 << 30, 1 << 30}}}} {
			all["w"].Slices = append(all["w"].Slices, half.proto())
			all[half.key("w")] = &tfpb.BundleEntryProto{
				Dtype: tfpb.DataType(dtype), Shape: tensor.Ranked(half.Shape()).Proto(), Size: size,
			}
		}
		status.Check(os.Rename(status.Must(draftIndex(fileio.Anywhere, prefix, 1, all)).Name, indexPath(prefix)))
		_, err := Restore(team, fileio.Anywhere, prefix, []Request{{Name: "w", DType: dtype}})
		if code := status.CodeOf(err); code != status.OutOfRange && code != status.DataLoss {
			t.Errorf("%v: got %v", dtype, err)
		}
	}
}

func TestAnAbsentSliceIsNoScalarWithoutADType(t *testing.T) {
	prefix, all := saved(t), entries{"w": {Slices: []*tfpb.TensorSliceProto{{}}}}
	status.Check(os.Rename(status.Must(draftIndex(fileio.Anywhere, prefix, 1, all)).Name, indexPath(prefix)))
	if _, err := Restore(team, fileio.Anywhere, prefix, []Request{{Name: "w"}}); status.CodeOf(err) != status.DataLoss {
		t.Errorf("got %v", err)
	}
}

func TestACheckpointChangesWhileItIsRestored(t *testing.T) {
	defer func() { openData = (*fileio.Access).Open }()
	earlier, later := Item{Name: "w", Value: Floats(1, 2)}, Item{Name: "w", Value: Floats(3, 4, 5)}
	for name, c := range map[string]struct {
		before, after func(prefix string) error
		want          *Item
	}{
		"saved before its data is opened": {
			before: func(prefix string) error { return Save(team, fileio.Anywhere, prefix, []Item{later}) }, want: &later,
		},
		"saved once its data is open": {
			after: func(prefix string) error { return Save(team, fileio.Anywhere, prefix, []Item{later}) }, want: &earlier,
		},
		"cut once its data is open": {after: func(prefix string) error { return os.Truncate(dataPath(prefix, 0, 1), 3) }},
	} {
		t.Run(name, func(t *testing.T) {
			prefix := saved(t, earlier)
			interfere := func(change func(string) error) {
				if change != nil {
					status.Check(change(prefix))
				}
			}
			openData = func(access *fileio.Access, path string) (*fileio.File, error) {
				openData = (*fileio.Access).Open
				interfere(c.before)
				defer interfere(c.after)
				return access.Open(path)
			}
			if c.want != nil {
				expect(t, prefix, *c.want)
			} else if _, err := restoreItems(prefix, []Item{earlier}); status.CodeOf(err) != status.OutOfRange {
				t.Errorf("got %v", err)
			}
		})
	}
}
