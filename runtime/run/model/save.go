package model

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/state/checkpoint"
)

// Save writes a SavedModel with the present values of the variables, and with the assets. If it fails or is killed, a
// model that was in the folder stays whole. Other files in the folder stay too.
func (m *Model) Save(folder string) error {
	if err := m.checkOpen(); err != nil {
		return err
	}
	m.saving.Lock()
	defer m.saving.Unlock()
	if err := status.Try(func() { m.save(folder) }); err != nil {
		return fmt.Errorf("saving the model to %q: %w", folder, err)
	}
	return nil
}

func (m *Model) save(folder string) {
	if len(m.Variables()) > 0 && !m.hasSaver() {
		status.Throw(status.Errorf(status.FailedPrecondition,
			"it has variables, and no saver that says how to store them; export it as a SavedModel with TensorFlow first"))
	}
	to := findDestination(folder)
	defer status.Must(fileio.Anywhere.LockFolders(nil, filepath.Dir(to.path)))()
	if m.isAt(to.path) {
		// Only the checkpoint differs, and that can be replaced in one step.
		draft := to.newDraft(to.path)
		defer to.discard(draft)
		m.saveVariables(draft, to.path)
		_ = os.Remove(filepath.Join(to.path, fingerprintFile)) // It is that of the old values, and nothing needs it.
		return
	}
	to.write(func(draft string) {
		m.copyAssets(draft)
		m.saveVariables(draft, draft)
		m.writeGraph(draft)
	})
	m.lastSaved, m.checkLastSaved = to.path, watch(to.path)
}

func (m *Model) hasSaver() bool { return m.meta.GetSaverDef().GetSaveTensorName() != "" }

// isAt reports whether a folder still holds this model, as it was loaded from there or last saved there.
func (m *Model) isAt(folder string) bool {
	return graphFileIn(folder) != "" && (folder == m.lastSaved && m.checkLastSaved() == nil ||
		isSameFile(folder, m.Stored.folder) && m.Stored.checkUnchanged() == nil)
}

// source returns a folder that still has the model's own files. It throws if they are needed and there is none.
func (m *Model) source(needed bool) string {
	for _, folder := range []string{m.Stored.folder, m.lastSaved} {
		if folder != "" && m.isAt(folder) {
			return folder
		}
	}
	if needed {
		status.Throw(status.Errorf(status.FailedPrecondition,
			"it needs files of %q, which has been removed or replaced since the model was loaded", m.Stored.Path))
	}
	return ""
}

// filesIn returns the model's access to a folder that source has given. A confined model must not carry off the files
// that links in its own folder lead to.
func (m *Model) filesIn(source string) *fileio.Access {
	if source == m.Stored.folder {
		return m.loader.session.Files()
	}
	return fileio.Anywhere
}

func (m *Model) copyAssets(draft string) {
	source := m.source(len(m.assets) > 0)
	if source == "" {
		return
	}
	for _, part := range []string{"assets", "assets.extra", "keras_metadata.pb"} {
		if exists(source, part) {
			copyTree(m.filesIn(source), filepath.Join(source, part), filepath.Join(draft, part), nil)
		}
	}
	for _, name := range m.assets {
		if !exists(draft, name) {
			status.Throw(status.Errorf(status.NotFound, "%q has been removed from %q since the model was loaded", name, source))
		}
	}
}

// saveVariables runs the model's own saver in the draft, and makes the result the checkpoint of the folder.
func (m *Model) saveVariables(draft, folder string) {
	if !m.hasSaver() {
		return
	}
	scratch := filepath.Join(draft, hiddenPrefix)
	status.Check(fileio.Anywhere.Mkdir(scratch))
	defer os.RemoveAll(scratch)
	own, rest := filepath.Join(scratch, "own"), filepath.Join(scratch, "rest")
	saver := m.meta.SaverDef
	m.loader.run(saver.SaveTensorName, map[string]string{saver.FilenameTensorName: own},
		status.Must(fileio.Inside(scratch, "saving")))
	if !isFile(own + ".index") {
		status.Throw(status.Unimplementedf("its saver does not write a checkpoint of format 2, as a SavedModel needs"))
	}
	if len(m.Stored.Graphs) > 1 { // The other graphs share the checkpoint, and may have more variables.
		if source := m.source(true); isFile(checkpointIn(source) + ".index") {
			status.Check(checkpoint.SaveRest(parallel.Team{}, m.filesIn(source), fileio.Anywhere,
				checkpointIn(source), own, rest))
		}
	}
	status.Check(checkpoint.Merge(parallel.Team{}, fileio.Anywhere, []string{own, rest}, checkpointIn(folder), true))
}

func (m *Model) writeGraph(draft string) {
	if m.Stored.text != nil {
		status.Check(os.WriteFile(filepath.Join(draft, textFile), m.Stored.text, 0o666))
		return
	}
	message := m.Stored.message
	if !m.Stored.IsSavedModel {
		message = m.asSavedModel()
	}
	data := status.Must(proto.MarshalOptions{Deterministic: true}.Marshal(message))
	status.Check(os.WriteFile(filepath.Join(draft, binaryFile), data, 0o666))
}

// asSavedModel returns a GraphDef as the graph for serving, with its one signature as the default.
func (g *Graph) asSavedModel() *tfpb.SavedModel {
	infos := func(specs []Spec) map[string]*tfpb.TensorInfo {
		byName := map[string]*tfpb.TensorInfo{}
		for _, spec := range specs {
			byName[spec.Name] = &tfpb.TensorInfo{
				Encoding: &tfpb.TensorInfo_Name{Name: spec.Tensor}, Dtype: tfpb.DataType(spec.DType),
				TensorShape: spec.Shape.Proto(),
			}
		}
		return byName
	}
	ends := g.Signatures()[0]
	return &tfpb.SavedModel{SavedModelSchemaVersion: 1, MetaGraphs: []*tfpb.MetaGraphDef{{
		MetaInfoDef: &tfpb.MetaGraphDef_MetaInfoDef{Tags: []string{servingTag}}, GraphDef: g.meta.GraphDef,
		SignatureDef: map[string]*tfpb.SignatureDef{DefaultSignature: {
			Inputs: infos(ends.Inputs), Outputs: infos(ends.Outputs), MethodName: "tensorflow/serving/predict",
		}},
	}}}
}

// copyTree copies a file or a folder, and what its links lead to. Above lists the folders that it lies in.
func copyTree(access *fileio.Access, from, to string, above []string) {
	if status.Must(access.Stat(from)).IsDir() {
		for _, folder := range above {
			if isSameFile(folder, from) {
				status.Refusef("the link %q leads to a folder that holds it", from)
			}
		}
		status.Check(fileio.Anywhere.Mkdir(to))
		for _, name := range status.Must(access.List(from)) {
			if !strings.HasPrefix(name, hiddenPrefix) {
				copyTree(access, filepath.Join(from, name), filepath.Join(to, name), append(above, from))
			}
		}
		return
	}
	original := status.Must(access.Open(from))
	defer original.Close()
	copied := status.Must(os.Create(to)) //nolint:gosec // It lies in the draft.
	_, err := io.CopyN(copied, original.File, original.Size)
	status.Check(errors.Join(err, copied.Close()))
}
