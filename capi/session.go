package capi

import (
	"cmp"
	"sync"

	"libtfgo/capi/handle"
	"libtfgo/internal/garbage"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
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
	options.Config = parse[tfpb.ConfigProto](serialized)
}

func TF_EnableXLACompilation(options *session.Options, enable bool) {
	options.Config = cmp.Or(options.Config, &tfpb.ConfigProto{})
	options.Config.GraphOptions = cmp.Or(options.Config.GraphOptions, &tfpb.GraphOptions{})
	options.Config.GraphOptions.OptimizerOptions = jitOptions(enable).GetOptimizerOptions()
}

func TF_SessionOptionsSetPrecision(options *session.Options, precision string) {
	options.Precision = new(status.Must(layer.ParsePrecision("precision", precision)))
}

// newSession wraps the session that open returns, and keeps its graph alive from before the call until it is deleted.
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

func TF_Reset(options *session.Options, _ []cString) { status.Check(session.CloseAll(*options)) }

func parseRunOptions(serialized array[cBuffer]) *tfpb.RunOptions {
	if serialized == 0 {
		return nil
	}
	return parse[tfpb.RunOptions](serialized.orNil().bytes())
}

func TF_LoadSessionFromSavedModel(
	options *session.Options, runOptions array[cBuffer], folder string, tags []cString, g *cGraph,
	metaGraph array[cBuffer],
) *cSession {
	metaGraph.orNil().checkEmpty()
	return newSession(g, func() *session.Session {
		s, meta, err := model.Load(g.Graph, model.Options{
			Folder: folder, Tags: copyStrings(tags, "an element of tags"),
			Session: *options, Run: parseRunOptions(runOptions), GivesMetaGraph: metaGraph != 0,
		})
		status.Check(err)
		if metaGraph != 0 {
			if err := status.Try(func() { metaGraph.orNil().fill(meta) }); err != nil {
				s.Close()
				status.Throw(err)
			}
		}
		return s
	})
}

func TF_CloseSession(c *call, s *cSession) {
	s.Cancel()
	c.finish(s.Close)
}

func TF_ExtendSession(s *cSession)                  { status.Check(s.CheckOpen()) }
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

// readFeeds fills values with a new reference to the value of each TF_Tensor.
func readFeeds(team parallel.Team, values []*tensor.Tensor, given []token) {
	fill(values, given, func(t token) *tensor.Tensor { return valueOf(team, t, "an element of input_values") })
}

func TF_SessionRun(
	c *call, given token, runOptions array[cBuffer], feeds array[cPort], feedValues []token, fetches array[cPort],
	fetched []token, targets []token, metadataOut array[cBuffer],
) {
	TF_SessionRunCancellable(c, given, runOptions, feeds, feedValues, fetches, fetched, targets, metadataOut, nil)
}

func TF_SessionRunCancellable(
	c *call, given token, runOptions array[cBuffer], feeds array[cPort], feedValues []token, fetches array[cPort],
	fetched []token, targets []token, metadataOut array[cBuffer], manager *cancel.Manager,
) {
	c.giveWay()
	clear(fetched)
	s := object(sessions, given, "session")
	metadataOut.orNil().checkEmpty()
	garbage.Watch()
	run := session.Run{
		Request: requestOf(feeds.slice(len(feedValues), "inputs"), fetches.slice(len(fetched), "outputs"), targets),
		Values:  make([]*tensor.Tensor, len(feedValues)), Options: parseRunOptions(runOptions), Cancel: manager,
	}
	defer tensor.ReleaseAll(run.Values)
	readFeeds(s.Team(), run.Values, feedValues)
	results, metadata, err := s.Run(run)
	status.Check(err)
	defer tensor.ReleaseAll(results)
	if metadataOut != 0 && metadata != nil {
		metadataOut.orNil().fillWith(metadata)
	}
	handOut(s.Team(), fetched, results)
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
) {
	c.giveWay()
	clear(fetched)
	s, values := object(sessions, given, "session"), make([]*tensor.Tensor, len(feedValues))
	request := requestOf(feeds.slice(len(feedValues), "inputs"), fetches.slice(len(fetched), "outputs"), targets)
	defer tensor.ReleaseAll(values)
	readFeeds(s.Team(), values, feedValues)
	results := status.Must(s.PartialRun(name.copy("handle"), request, values))
	defer tensor.ReleaseAll(results)
	handOut(s.Team(), fetched, results)
}

func TF_DeletePRunHandle(name cString) {
	if _, live := partialRunHandles.LoadAndDelete(name); !live && name != 0 {
		status.Refusef("handle did not come from TF_SessionPRunSetup, or has been deleted")
	}
	free(uintptr(name))
}
