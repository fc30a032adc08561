package main

import (
	"cmp"
	"sync"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/run/session"
)

// cSession is a TF_Session, which keeps its graph alive.
type cSession struct {
	*session.Session
	graph *cGraph
}

var (
	sessionOptions = handle.NewTable[session.Options]("TF_SessionOptions")
	sessions       = handle.NewTable[cSession]("TF_Session")
	// partialRunHandles holds the C strings that name partial runs, so that none is freed twice.
	partialRunHandles sync.Map
)

func TF_NewSessionOptions() *session.Options               { return &session.Options{} }
func TF_DeleteSessionOptions(options token)                { sessionOptions.Delete(options, "options") }
func TF_SetTarget(options *session.Options, target string) { options.Target = target }

func TF_SetConfig(options *session.Options, serialized []byte) {
	options.Config = status.Must(parse[tfpb.ConfigProto](serialized))
}

func TF_EnableXLACompilation(options *session.Options, enable bool) {
	options.Config = cmp.Or(options.Config, &tfpb.ConfigProto{})
	options.Config.GraphOptions = jitOptions(enable)
}

// newSession keeps the graph for the session that open returns.
func newSession(g *cGraph, open func() *session.Session) *cSession {
	protectSignalHandlers()
	g.retain()
	defer g.release()
	s := open()
	g.retain()
	return &cSession{s, g}
}

func TF_NewSession(g *cGraph, options *session.Options) *cSession {
	return newSession(g, func() *session.Session { return status.Must(session.New(g.Graph, *options)) })
}

func TF_Reset(options *session.Options, _ []cString) error { return session.CloseAll(*options) }

func parseRunOptions(serialized array[cBuffer]) *tfpb.RunOptions {
	if serialized == 0 {
		return nil
	}
	return status.Must(parse[tfpb.RunOptions](serialized.orNil().bytes()))
}

func TF_LoadSessionFromSavedModel(
	options *session.Options, runOptions array[cBuffer], folder string, tags []cString, g *cGraph, metaGraph array[cBuffer],
) *cSession {
	status.Check(metaGraph.orNil().checkEmpty())
	return newSession(g, func() *session.Session {
		s, meta, err := model.Load(g.Graph, model.Options{
			Folder: folder, Tags: mapSlice(tags, func(tag cString) string { return tag.copy("an element of tags") }),
			Session: *options, Run: parseRunOptions(runOptions),
		})
		if err == nil && metaGraph != 0 {
			if err = metaGraph.orNil().fillWith(meta); err != nil {
				s.Close()
			}
		}
		return status.Must(s, err)
	})
}

func TF_CloseSession(c *call, s *cSession) {
	s.Cancel()
	c.finish(s.Close)
}

func TF_ExtendSession(s *cSession) error            { return s.CheckOpen() }
func TF_SessionListDevices(s *cSession) *device.Set { return &s.Devices }

func TF_DeleteSession(c *call, given token) {
	if s := sessions.Delete(given, "session"); s != nil {
		c.finish(func() {
			s.Close()
			s.graph.release()
		})
	}
}

func requestOf(feeds, fetches []cPort, targets []token) graph.Request {
	return graph.Request{
		Feeds: outputsOf(feeds, "an element of inputs"), Fetches: outputsOf(fetches, "an element of outputs"),
		Targets: nodesOf(targets, "an element of target_opers"),
	}
}

// readFeeds gives values a reference to each tensor.
func readFeeds(values []*tensor.Tensor, given []token) {
	read := func(given token) *tensor.Tensor {
		t, use := tensors.Get(given, "an element of input_values")
		defer use.End()
		return t.value()
	}
	fill(values, given, read)
}

func TF_SessionRun(
	c *call, given token, runOptions array[cBuffer], feeds array[cPort], feedValues []token, fetches array[cPort],
	fetched []token, targets []token, metadataOut array[cBuffer],
) error {
	return TF_SessionRunCancellable(c, given, runOptions, feeds, feedValues, fetches, fetched, targets, metadataOut, nil)
}

func TF_SessionRunCancellable(
	c *call, given token, runOptions array[cBuffer], feeds array[cPort], feedValues []token, fetches array[cPort],
	fetched []token, targets []token, metadataOut array[cBuffer], manager *cancel.Manager,
) error {
	c.giveWay()
	clear(fetched)
	s := object(sessions, given, "session")
	status.Check(metadataOut.orNil().checkEmpty())
	run := session.Run{
		Request: requestOf(feeds.slice(len(feedValues), "inputs"), fetches.slice(len(fetched), "outputs"), targets),
		Values:  make([]*tensor.Tensor, len(feedValues)), Options: parseRunOptions(runOptions), Cancel: manager,
	}
	defer tensor.ReleaseAll(run.Values)
	readFeeds(run.Values, feedValues)
	results, metadata, err := s.Run(run)
	if err != nil {
		return err
	}
	defer tensor.ReleaseAll(results)
	if metadataOut != 0 && metadata != nil {
		status.Check(metadataOut.orNil().fillWith(metadata))
	}
	return handOut(fetched, results)
}

func TF_SessionPRunSetup(s *cSession, feeds, fetches []cPort, targets []token, out *cString) {
	*out = 0
	name := status.Must(s.SetUpPartialRun(requestOf(feeds, fetches, targets)))
	*out = cString(newArray(append([]byte(name), 0)))
	partialRunHandles.Store(*out, true)
}

func TF_SessionPRun(
	c *call, given token, name cString, feeds array[cPort], feedValues []token, fetches array[cPort],
	fetched, targets []token,
) error {
	c.giveWay()
	clear(fetched)
	s, values := object(sessions, given, "session"), make([]*tensor.Tensor, len(feedValues))
	request := requestOf(feeds.slice(len(feedValues), "inputs"), fetches.slice(len(fetched), "outputs"), targets)
	defer tensor.ReleaseAll(values)
	readFeeds(values, feedValues)
	results := status.Must(s.PartialRun(name.copy("handle"), request, values))
	defer tensor.ReleaseAll(results)
	return handOut(fetched, results)
}

func TF_DeletePRunHandle(name cString) error {
	if _, live := partialRunHandles.LoadAndDelete(name); !live && name != 0 {
		return status.Invalidf("handle did not come from TF_SessionPRunSetup, or has been deleted")
	}
	free(uintptr(name))
	return nil
}
