package export

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/observe/profiler"
)

// markerSuffix ends the name of an empty event file, without which TensorBoard does not show a log directory.
const markerSuffix = ".profile-empty"

// Run is the folder Root/Session, where TensorBoard finds the files of one profile, a set for each host.
type Run struct{ Root, Session string }

// NewRun makes logdir a folder that TensorBoard shows, and returns a run in it that is named by the local time.
func NewRun(logdir string) (_ Run, err error) {
	defer status.Catch(&err)
	if logdir == "" {
		return Run{}, status.Invalidf("the log directory is an empty string")
	}
	logdir = status.Must(filepath.Abs(status.Must(fileio.Path(logdir))))
	status.Check(os.MkdirAll(logdir, 0o777))
	now := time.Now()
	if !slices.ContainsFunc(status.Must(os.ReadDir(logdir)), isMarker) {
		marker := fmt.Sprintf("events.out.tfevents.%d.%s%s", now.Unix(), Hostname(), markerSuffix)
		err = os.WriteFile(filepath.Join(logdir, marker), nil, 0o666)
	}
	return Run{filepath.Join(logdir, "plugins", "profile"), now.Format("2006_01_02_15_04_05")}, err
}

func isMarker(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), markerSuffix) }

// Check refuses names that would put a host's files outside the run's folder, or that folder outside the root.
func (r Run) Check(host string) error {
	if r.Root == "" {
		return status.Invalidf("repository_root is empty")
	}
	if _, err := fileio.Path(r.Root); err != nil {
		return err
	}
	if err := checkName("session_id", r.Session); err != nil {
		return err
	}
	return checkName("host_name", host)
}

func checkName(field, name string) error {
	if name == ".." || strings.ContainsAny(name, "/\x00") {
		return status.Invalidf("%s must be a plain file name, not %q", field, name)
	}
	return nil
}

// SaveProfile writes HOST.xplane.pb.
func (r Run) SaveProfile(host string, profile *profiler.Profile) error {
	data, err := proto.Marshal(XSpace(profile))
	if err != nil {
		return err
	}
	return r.Save(host, "xplane.pb", data)
}

// Save writes the file HOST.TOOL, with an underscore for each colon. A reader never sees a part of it.
func (r Run) Save(host, tool string, data []byte) (err error) {
	defer status.Catch(&err)
	status.Check(errors.Join(r.Check(host), checkName("a tool's name", tool)))
	root := status.Must(fileio.Path(r.Root))
	folder := filepath.Join(root, r.Session)
	status.Check(os.MkdirAll(folder, 0o777))
	path := filepath.Join(folder, strings.ReplaceAll(host+"."+tool, ":", "_"))
	return fileio.Anywhere.Replace(path, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// Hostname returns the name of this machine.
func Hostname() string {
	if name, err := os.Hostname(); err == nil && name != "" {
		return validText(name)
	}
	return "localhost"
}
