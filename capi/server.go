package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/internal/warn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
)

// A server is closed only when no thread is joining it, as that may be inside its transport.
var servers = handle.NewOwningTable("TF_Server", func(s *server.Task) {
	if err := s.Close(); err != nil {
		warn.Printf("closing the server of %v: %v", s.Name, err)
	}
})

func TF_NewServer(serialized []byte) *server.Task {
	protectSignalHandlers()
	return status.Must(server.NewTask(parse[clusterpb.ServerDef](serialized), wire.TLSFromEnvironment()))
}

func TF_ServerStart(s *server.Task)          { status.Check(s.Start()) }
func TF_ServerStop(s *server.Task)           { status.Check(s.Stop()) }
func TF_ServerJoin(s *server.Task)           { status.Check(s.Join()) }
func TF_ServerTarget(s *server.Task) cString { return lastingStrings.get("grpc://" + s.Address) }

func TF_DeleteServer(given token) {
	s, use := servers.Find(given)
	defer use.End()
	servers.Delete(given, "server")
	if s != nil {
		status.Check(s.Stop())
	}
}
