package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
)

// bridgeShards is added to the number of shards to get names for the data files that no other index uses.
const bridgeShards = 50000

// rename is a variable so that tests can stop a commit at each step.
var rename = (*fileio.Access).Rename

// commit makes files, which are on the same file system, the data of the bundle at prefix. The caller has locked
// its folder.
//
// An index and its data cannot be replaced in one step, and the new data usually needs the names of the old. But
// those names contain the number of shards that the index states. So a bridge goes first: the new data is linked
// under the names of another number, and an index that states it replaces the old one. After each rename, the prefix
// is a whole checkpoint to any reader. All that takes disk space happens before the first.
func commit(access *fileio.Access, prefix string, files []string, all entries) (err error) {
	defer status.Catch(&err)
	shards := int32(len(files))
	final := status.Must(draftIndex(access, prefix, shards, all))
	defer final.Close()
	settle := func(*fileio.Access, ...string) error { return nil }
	old, err := readIndex(access, prefix)
	if err == nil { // There is something to lose, so it is worth waiting for the disk.
		settle = syncAll
	}
	status.Check(errors.Join(settle(access, files...), settle(access, final.Name), statAll(access, files)))
	links := make([]string, shards)
	for shard := range shards {
		links[shard] = dataPath(prefix, shard, shards+bridgeShards)
	}
	if old != nil && old.shards == shards {
		status.Check(bridge(access, prefix, files, links, all))
	}
	for shard, file := range files {
		status.Check(rename(access, file, dataPath(prefix, int32(shard), shards)))
	}
	status.Check(rename(access, final.Name, indexPath(prefix)))
	_ = settle(access, filepath.Dir(prefix)) // Not every file system can sync a folder.
	removeAll(access, links...)
	return nil
}

// bridge makes the bundle at prefix the new one, under the names in links. Where there are no hard links, it does
// nothing.
func bridge(access *fileio.Access, prefix string, files, links []string, all entries) error {
	draft, err := draftIndex(access, prefix, int32(len(files))+bridgeShards, all)
	if err != nil {
		return err
	}
	defer draft.Close()
	removeAll(access, links...)
	for shard, file := range files {
		if err = access.Link(file, links[shard]); err != nil {
			break
		}
	}
	unsupported := errors.Is(err, errors.ErrUnsupported) || errors.Is(err, os.ErrPermission)
	if err == nil {
		if err = syncAll(access, draft.Name); err == nil {
			err = rename(access, draft.Name, indexPath(prefix))
		}
	}
	if err != nil {
		removeAll(access, links...)
	}
	if unsupported {
		return nil
	}
	return err
}

func syncAll(access *fileio.Access, paths ...string) error {
	for _, path := range paths {
		file, err := access.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK)
		if err == nil {
			err = errors.Join(file.Sync(), file.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func statAll(access *fileio.Access, paths []string) error {
	for _, path := range paths {
		if _, err := access.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

// removeAll removes files that are no longer needed. One that stays does no harm.
func removeAll(access *fileio.Access, paths ...string) {
	for _, path := range paths {
		_ = access.Remove(path)
	}
}
