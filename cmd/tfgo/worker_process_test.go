package main

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/clustertest"
	"libtfgo/runtime/cluster/wire"
)

// A child of the test binary is the command itself.
func init() {
	if clustertest.IsChild() {
		main()
		os.Exit(0)
	}
}

// announced waits until a worker has logged the words, and returns the rest of that line.
func announced(t *testing.T, worker *clustertest.Process, words string) string {
	var match []string
	clustertest.Eventually(t, "the worker logs "+words, func() bool {
		match = regexp.MustCompile(words + " (.*)\n").FindStringSubmatch(worker.Log())
		return match != nil
	})
	return match[1]
}

func dialWorker(t *testing.T, worker *clustertest.Process, files wire.TLSFiles) *client.Peer {
	peer := status.Must(status.Must(client.NewDialer(files)).Dial(announced(t, worker, "listens on")))
	t.Cleanup(peer.Close)
	return peer
}

func TestAWorkerServesOpsAndMetricsUntilASignal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		worker := clustertest.Spawn(t, []string{
			`TF_CONFIG={"cluster": {"ps": ["127.0.0.1:0"]}, "task": {"type": "ps", "index": 0}}`,
		},
			"worker", "--metrics", "0", "--devices", "2")
		peer := dialWorker(t, worker, wire.TLSFiles{})
		devices, err := peer.Status(t.Context())
		if len(devices) != 2 || devices[1].Name != "/job:ps/replica:0/task:0/device:CPU:1" {
			t.Fatalf("the worker has the devices %v, %v", devices, err)
		}
		enqueue := func(operation string) error {
			request := new(clusterpb.EnqueueRequest)
			status.Check(prototext.Unmarshal([]byte("context_id: 1 queue { operation { "+operation+" } }"), request))
			return peer.Call(t.Context(), wire.EagerService, "Enqueue", request, new(clusterpb.Empty))
		}
		create := &clusterpb.CreateContextRequest{ServerDef: &clusterpb.ServerDef{JobName: "ps"}, ContextId: 1}
		status.Check(peer.Call(t.Context(), wire.EagerService, "CreateContext", create, new(clusterpb.Empty)))
		const floats = `attrs { key: "component_types" value { list { type: DT_FLOAT } } }`
		status.Check(enqueue(`id: 1 name: "FIFOQueueV2" ` + floats))
		waiting := make(chan error)
		go func() {
			waiting <- enqueue(`id: 2 name: "QueueDequeueV2" ` +
				`op_inputs { remote_handle { op_id: 1 op_device: "/job:ps/replica:0/task:0/device:CPU:0" } } ` + floats)
		}()

		reply := status.Must(http.Get(announced(t, worker, "metrics are at")))
		page := string(status.Must(io.ReadAll(reply.Body)))
		reply.Body.Close()
		if reply.StatusCode != http.StatusOK || !strings.Contains(page, "FIFOQueueV2") {
			t.Errorf("the metrics, with %s, do not count the op:\n%s", reply.Status, page)
		}

		silent := status.Must(net.Dial("tcp", peer.Address))
		defer silent.Close()
		worker.Signal(signal)
		if code := worker.Wait(); code != 0 || !strings.HasSuffix(worker.Log(), "stops\n") {
			t.Errorf("after %v the worker has ended with %d:\n%s", signal, code, worker.Log())
		}
		if err := <-waiting; status.CodeOf(err) != status.Unavailable {
			t.Errorf("the op that waited gave %v", err)
		}
	}
}

func TestAWorkerWithTLSRefusesPeersWithoutAValidCertificate(t *testing.T) {
	good, other := clustertest.Certified(t), clustertest.Certified(t)
	variables := func(f wire.TLSFiles) []string {
		return []string{"TF_CONFIG=", "TFGO_TLS_CERT=" + f.Cert, "TFGO_TLS_KEY=" + f.Key, "TFGO_TLS_CA=" + f.CA}
	}
	plain := []string{"worker", "--listen", "127.0.0.1:0"}
	flags := slices.Concat(plain[:3], []string{"--tls-cert", good.Cert, "--tls-key", good.Key, "--tls-ca", good.CA})
	for name, worker := range map[string]*clustertest.Process{
		"variables":                  clustertest.Spawn(t, variables(good), plain...),
		"flags":                      clustertest.Spawn(t, variables(wire.TLSFiles{}), flags...),
		"flags, which win over them": clustertest.Spawn(t, variables(other), flags...),
	} {
		for files, want := range map[wire.TLSFiles]status.Code{
			good: status.OK, {}: status.Unavailable, other: status.Unavailable,
			{Cert: other.Cert, Key: other.Key, CA: good.CA}: status.Unavailable,
		} {
			if _, err := dialWorker(t, worker, files).Status(t.Context()); status.CodeOf(err) != want {
				t.Errorf("with %s, a peer with %v got %v, want %v", name, files, err, want)
			}
		}
		if err := callWithoutCertificate(announced(t, worker, "listens on"), good.CA); err == nil ||
			!strings.Contains(err.Error(), "certificate required") {
			t.Errorf("with %s, a peer without a certificate got %v", name, err)
		}
	}
	partial := clustertest.Spawn(t, variables(wire.TLSFiles{Cert: good.Cert}), plain...)
	if partial.Wait() == 0 || !strings.Contains(partial.Log(), "TLS needs all of") {
		t.Errorf("a worker with a certificate but no key has logged:\n%s", partial.Log())
	}
}

// callWithoutCertificate returns why the server sends nothing to a peer that trusts it, but has no certificate to show.
func callWithoutCertificate(address, authority string) error {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(status.Must(os.ReadFile(authority)))
	connection, err := tls.Dial("tcp", address, &tls.Config{RootCAs: trusted, NextProtos: []string{"h2"}})
	if err != nil {
		return err
	}
	defer connection.Close()
	_, err = connection.Read(make([]byte, 1))
	return err
}
