package address

import (
	"net"
	"strconv"
	"testing"

	"libtfgo/runtime/base/status"
)

func TestCheck(t *testing.T) {
	for address, valid := range map[string]bool{
		"localhost:1": true, "[::1]:65535": true, "worker-0.example:2222": true,
		"": false, "host": false, "2222": false, ":2222": false, "host:": false, "host:0": false, "host:65536": false,
		"host:-1": false, "host:http": false, "grpc://host:1": false, "a/b:1": false, "a b:1": false, "\xff:1": false,
	} {
		if err := Check(address); (err == nil) != valid || !valid && status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%q gave %v", address, err)
		}
	}
}

func TestABarePortMeansLoopback(t *testing.T) {
	for _, address := range []string{"0", ":0", "127.0.0.1:0"} {
		listener := status.Must(Listen(address))
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			t.Errorf("%q listens on %v", address, listener.Addr())
		}
		if _, err := Listen(strconv.Itoa(Port(listener))); status.CodeOf(err) != status.Unavailable {
			t.Errorf("a port in use gave %v", err)
		}
		listener.Close()
	}
}

func TestListenRefusesMalformedAddresses(t *testing.T) {
	for _, address := range []string{"", ":", "-1", "65536", "localhost", "localhost:http", "a:b:1"} {
		if _, err := Listen(address); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%q gave %v", address, err)
		}
	}
}
