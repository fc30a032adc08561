// Package address reads the addresses that callers give for servers.
package address

import (
	"cmp"
	"net"
	"strconv"
	"strings"

	"libtfgo/runtime/base/status"
)

const loopback = "127.0.0.1"

// Check returns INVALID_ARGUMENT unless address is a host and a port that a client could connect to.
func Check(address string) error {
	host, port, ok := split(address)
	if !ok || host == "" || port == 0 {
		return status.Invalidf("an address must be host:port, with a port from 1 to 65535, not %q", address)
	}
	return nil
}

// Listen opens a TCP port given as host:port, :port or port. Without a host it is open to this machine alone.
// Port 0 picks a free one.
func Listen(address string) (net.Listener, error) {
	full := address
	if !strings.Contains(address, ":") {
		full = ":" + address
	}
	host, port, ok := split(full)
	if !ok {
		return nil, status.Invalidf("an address to listen on must be port or host:port, with a port up to 65535, not %q",
			address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, loopback), strconv.Itoa(port)))
	if err != nil {
		return nil, status.Errorf(status.Unavailable, "%v", err)
	}
	return listener, nil
}

// Port returns the port of a listener from Listen.
func Port(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

func split(address string) (host string, port int, ok bool) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil || strings.ContainsFunc(host, isBarredFromHost) {
		return "", 0, false
	}
	number, err := strconv.ParseUint(portText, 10, 16)
	return host, int(number), err == nil
}

func isBarredFromHost(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/?#@,", r) }
