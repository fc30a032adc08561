package main

import (
	"libtfgo/capi/handle"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/status"
)

var servers = handle.NewTable[server.Task]("TF_Server")

func TF_NewServer(serialized []byte) (*server.Task, error) {
	protectSignalHandlers()
	return server.NewTask(status.Must(parse[clusterpb.ServerDef](serialized)), wire.TLSFromEnvironment())
}

func TF_ServerStart(s *server.Task) error    { return s.Start() }
func TF_ServerStop(s *server.Task) error     { return s.Stop() }
func TF_ServerJoin(s *server.Task) error     { return s.Join() }
func TF_ServerTarget(s *server.Task) cString { return lastingStrings.get("grpc://" + s.Address) }

func TF_DeleteServer(s token) error {
	if deleted := servers.Delete(s, "server"); deleted != nil {
		return deleted.Close()
	}
	return nil
}
