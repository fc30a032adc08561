package checkpoint

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

var team parallel.Team

func slice(text string) *Slice { return status.Must(ParseSlice(text)) }

// sample is what the bundles in testdata hold. TensorFlow 2.19.1 wrote one with SaveV2, and Save wrote the other.
func sample() []Item {
	return []Item{
		{Name: "bias", Value: Floats(1, -2, 0.5)},
		{Name: "empty", Value: Iota(0, 3)},
		{Name: "half", Value: As(tensor.Float16, Iota(2, 2))},
		{Name: "step", Value: tensor.Scalar[int64](1 << 40)},
		{Name: "words", Value: tensor.Vector("tea", "", strings.Repeat("é", 100))},
		{Name: "parts", Value: Iota(2, 3), Slice: slice("9000 3 100,2:-")},
		{Name: "parts", Value: Iota(1, 3), Slice: slice("9000 3 8999,1:-")},
	}
}

func restoreItems(prefix string, items []Item) ([]*tensor.Tensor, error) {
	var requests []Request
	for _, item := range items {
		requests = append(requests, Request{item.Name, item.Value.DType(), item.Slice})
	}
	return Restore(team, fileio.Anywhere, prefix, requests)
}

func expect(t TB, prefix string, items ...Item) {
	t.Helper()
	results, err := restoreItems(prefix, items)
	if err != nil {
		t.Fatalf("%v", err)
	}
	for i, item := range items {
		Equal(t, results[i], item.Value, 0)
	}
	tensor.ReleaseAll(results)
}

func saved(t *testing.T, items ...Item) string {
	prefix := filepath.Join(t.TempDir(), "ckpt")
	status.Check(Save(team, fileio.Anywhere, prefix, items))
	return prefix
}

func expectFiles(t *testing.T, prefix string, count int) {
	t.Helper()
	if files := status.Must(os.ReadDir(filepath.Dir(prefix))); len(files) != count {
		t.Errorf("the folder holds %v, want %d files", files, count)
	}
}

func TestStoredBundlesOpen(t *testing.T) {
	expect(t, "testdata/tensorflow", sample()...)
	expect(t, "testdata/libtfgo", sample()...)
}

func TestTheFormatIsStable(t *testing.T) {
	prefix := saved(t, sample()...)
	for got, want := range map[string]string{
		indexPath(prefix): "testdata/libtfgo.index", dataPath(prefix, 0, 1): "testdata/tensorflow.data-00000-of-00001",
	} {
		if !bytes.Equal(status.Must(os.ReadFile(got)), status.Must(os.ReadFile(want))) {
			t.Errorf("what was written differs from %s", want)
		}
	}
}

func TestLargeTensorsAndIndexes(t *testing.T) {
	items := []Item{{Name: "large", Value: Random(1, 5*chunkSize/4+7)}}
	for i := range 300 {
		items = append(items, Item{Name: fmt.Sprint(i, strings.Repeat("n", 2000)), Value: Int(int32(i))})
	}
	expect(t, saved(t, items...), items...)
}

func TestAnyBoxIsPutTogetherFromSlices(t *testing.T) {
	box := func(top, rows, left, columns int) Item {
		var values []float32
		for i := range rows * columns {
			values = append(values, float32((top+i/columns)*6+left+i%columns))
		}
		return Item{
			"w\x00\xff", tensor.Of(tensor.Shape{rows, columns}, values...),
			slice(fmt.Sprintf("5 6 %d,%d:%d,%d", top, rows, left, columns)),
		}
	}
	prefixes := []string{saved(t, box(0, 2, 0, 6), box(2, 3, 0, 1), box(2, 3, 1, 5)), saved(t, box(0, 5, 0, 6))}
	rapid.Check(t, func(t *rapid.T) {
		top, left := rapid.IntRange(0, 4).Draw(t, "top"), rapid.IntRange(0, 5).Draw(t, "left")
		item := box(top, rapid.IntRange(1, 5-top).Draw(t, "rows"), left, rapid.IntRange(1, 6-left).Draw(t, "columns"))
		expect(t, rapid.SampledFrom(prefixes).Draw(t, "prefix"), item)
	})
}

func TestWrongRequests(t *testing.T) {
	prefix := saved(t,
		append(sample(), Item{"twice", Floats(1, 2), slice("3 0,2")}, Item{"twice", Floats(1, 2), slice("3 1,2")})...)
	for _, c := range []struct {
		Request
		code status.Code
	}{
		{Request{"absent", tensor.Float32, nil}, status.NotFound},
		{Request{"bias", tensor.Int32, nil}, status.InvalidArgument},
		{Request{"bias", tensor.Float32, slice("4 0,1")}, status.InvalidArgument},
		{Request{"parts", tensor.Float32, nil}, status.InvalidArgument},
		{Request{"twice", tensor.Float32, nil}, status.DataLoss},
	} {
		_, err := Restore(team, fileio.Anywhere, prefix, []Request{c.Request})
		if status.CodeOf(err) != c.code || !strings.Contains(err.Error(), prefix) {
			t.Errorf("%v gave %v, want code %d and the file's name", c.Request, err, c.code)
		}
	}
	for _, text := range []string{"x", "4", "4 -:-", "4 1,0", "4 -1,2", "4 3,2", "-4 -", "4 1"} {
		if _, err := ParseSlice(text); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("the slice %q gave %v", text, err)
		}
	}
}

func TestDamageIsNamedAndNeverReadAsData(t *testing.T) {
	items := sample()
	prefix := saved(t, items...)
	before := buffer.InUse()
	for path, cutOff := range map[string]status.Code{
		indexPath(prefix): status.DataLoss, dataPath(prefix, 0, 1): status.OutOfRange,
	} {
		original := status.Must(os.ReadFile(path))
		try := func(contents []byte, code status.Code) {
			status.Check(os.WriteFile(path, contents, 0o666))
			results, err := restoreItems(prefix, items)
			tensor.ReleaseAll(results)
			if err == nil { // The index has padding.
				expect(t, prefix, items...)
			} else if status.CodeOf(err) != code || !strings.Contains(err.Error(), path) {
				t.Fatalf("got %v, want code %d and the name %s", err, code, path)
			}
		}
		for at := range original {
			changed := slices.Clone(original)
			changed[at] ^= 0xd5
			try(changed, status.DataLoss)
			try(original[:at], cutOff)
		}
		try(original, status.OK)
	}
	if leaked := buffer.InUse() - before; leaked != 0 {
		t.Errorf("%d bytes leaked", leaked)
	}
}

func TestAnInterruptedSaveLeavesAWholeCheckpoint(t *testing.T) {
	defer func() { rename = (*fileio.Access).Rename }()
	earlier, later := Item{Name: "w", Value: Floats(1, 2)}, Item{Name: "w", Value: Floats(3, 4, 5)}
	for renames, want := range []Item{earlier, later, later} {
		prefix, done := saved(t, earlier), 0
		rename = func(_ *fileio.Access, from, to string) error {
			done++
			if done > renames {
				expect(t, prefix, want) // As a kill would leave it.
				return syscall.EIO
			}
			return os.Rename(from, to)
		}
		if Save(team, fileio.Anywhere, prefix, []Item{later}) == nil {
			t.Fatalf("the save succeeded with %d renames", renames)
		}
		expect(t, prefix, want)
		rename = (*fileio.Access).Rename
		status.Check(Save(team, fileio.Anywhere, prefix, []Item{earlier}))
		expect(t, prefix, earlier)
		expectFiles(t, prefix, 2)
	}
}

func TestASaveWithoutRoomLeavesTheEarlierCheckpoint(t *testing.T) {
	earlier := Item{Name: "w", Value: Floats(1, 2)}
	prefix := saved(t, earlier)
	var limit syscall.Rlimit
	status.Check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	for _, tooLarge := range []Item{{Name: "w", Value: Iota(1 << 19)}, {Name: strings.Repeat("n", 1<<21), Value: Int(1)}} {
		status.Check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
		err := Save(team, fileio.Anywhere, prefix, []Item{tooLarge})
		status.Check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		if err == nil || !strings.Contains(err.Error(), prefix) {
			t.Errorf("got %v, want an error that names the checkpoint", err)
		}
		expect(t, prefix, earlier)
		expectFiles(t, prefix, 2)
	}
}

func TestMergeReplacesACheckpoint(t *testing.T) {
	items, prefix := sample(), filepath.Join(t.TempDir(), "all")
	for range 2 {
		halves := []string{saved(t, items[:6]...), saved(t, items[6:]...)}
		status.Check(Merge(team, fileio.Anywhere, halves, prefix, false))
		expect(t, prefix, items...)
		expectFiles(t, prefix, 3)
	}
	twice := []string{saved(t, items[0]), saved(t, items[0])}
	if err := Merge(team, fileio.Anywhere, twice, prefix, false); status.CodeOf(err) != status.InvalidArgument {
		t.Errorf("merging a tensor with itself gave %v", err)
	}
	expect(t, prefix, items...)
}

func BenchmarkRestore(b *testing.B) {
	items, prefix := []Item{{Name: "w", Value: Iota(16 << 20)}}, filepath.Join(b.TempDir(), "ckpt")
	status.Check(Save(team, fileio.Anywhere, prefix, items))
	b.SetBytes(int64(len(items[0].Value.Bytes())))
	for b.Loop() {
		tensor.ReleaseAll(status.Must(restoreItems(prefix, items)))
	}
}

func TestEqualTensorsShareMemoryUnlessOneIsDamaged(t *testing.T) {
	items := []Item{
		{Name: "a", Value: Iota(300, 400)}, {Name: "b", Value: Iota(400, 300)}, {Name: "c", Value: Iota(300, 400)},
	}
	prefix := saved(t, items...)
	expect(t, prefix, items...)
	results := status.Must(restoreItems(prefix, items))
	if results[0] != results[2] {
		t.Error("equal tensors have a copy each")
	}
	tensor.ReleaseAll(results)
	data := status.Must(os.ReadFile(dataPath(prefix, 0, 1)))
	data[len(data)-1]++
	status.Check(os.WriteFile(dataPath(prefix, 0, 1), data, 0o600))
	if _, err := restoreItems(prefix, items); status.CodeOf(err) != status.DataLoss {
		t.Errorf("a damaged twin gives %v", err)
	}
}
