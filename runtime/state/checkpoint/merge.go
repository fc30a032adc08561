package checkpoint

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
)

// Merge moves the bundles at sources into one at prefix. Their data files are renamed, not copied. If it fails or is
// killed, an earlier bundle at prefix stays whole.
func Merge(team parallel.Team, access *fileio.Access, sources []string, prefix string, allowMissing bool) (err error) {
	defer status.Catch(&err)
	prefix = status.Must(prepare(access, prefix))
	paths, folders := make([]string, len(sources)), []string{filepath.Dir(prefix)}
	for i, source := range sources {
		paths[i] = status.Must(fileio.Path(source))
		folders = append(folders, filepath.Dir(paths[i]))
	}
	// The sources are locked too, as two runs of one saver write their shards to the same place.
	unlock := status.Must(access.LockFolders(team.Cancel, folders...))
	defer unlock()
	return mergeLocked(access, paths, prefix, allowMissing)
}

func mergeLocked(access *fileio.Access, sources []string, prefix string, allowMissing bool) error {
	all, files, spent := entries{}, []string(nil), []string(nil)
	for _, source := range sources {
		index, err := readIndex(access, source)
		switch missing := status.CodeOf(err) == status.NotFound; {
		case missing && allowMissing:
			continue
		case missing:
			return status.Invalidf("cannot merge a checkpoint that does not exist: %v", err)
		case err != nil:
			return err
		case filepath.Clean(source) == filepath.Clean(prefix) && len(sources) == 1:
			return nil
		case filepath.Clean(source) == filepath.Clean(prefix):
			return status.Invalidf("cannot merge the checkpoint %s into itself", source)
		}
		if files, err = index.moveTo(all, files, source); err != nil {
			return err
		}
		spent = append(spent, indexPath(source), dataPath(source, 0, index.shards))
	}
	if len(spent) == 0 {
		return status.Invalidf("none of the checkpoints %q exists", sources)
	}
	if err := commit(access, prefix, files, all); err != nil {
		return err
	}
	removeAll(access, spent...)
	return nil
}

// moveTo adds the entries to all, and appends their data files to files. It renumbers each entry's shard to be the
// position of its file there.
func (x *index) moveTo(all entries, files []string, prefix string) ([]string, error) {
	numbers := map[int32]int32{}
	for _, key := range slices.Sorted(maps.Keys(x.entries)) {
		entry := x.entries[key]
		if len(entry.Slices) == 0 {
			if _, seen := numbers[entry.ShardId]; !seen {
				numbers[entry.ShardId] = int32(len(files))
				files = append(files, dataPath(prefix, entry.ShardId, x.shards))
			}
			entry.ShardId = numbers[entry.ShardId]
		}
		if err := addEntry(all, key, entry); err != nil {
			return nil, fmt.Errorf("merging %s: %w", prefix, err)
		}
	}
	return files, nil
}
