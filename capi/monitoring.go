package capi

import (
	"errors"
	"sync"

	"libtfgo/capi/handle"
	"libtfgo/monitoring"
	"libtfgo/monitoring/promexport"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/address"
)

var (
	metrics        = monitoring.Default
	exporter       = sync.OnceValue(func() *promexport.Exporter { return promexport.New(metrics) })
	metricsServers = handle.NewTable[metricsServer]("TF_MetricsServer")
)

func init() {
	const help = "Objects of the C API that have not been deleted, by type."
	status.Check(metrics.AddTally("/tfgo/handles", help, "type", heldByCaller))
}

func heldByCaller(yield func(cType string, count int) bool) {
	for cType, count := range handle.Counts {
		if cType != threadType && !yield(cType, count) {
			return
		}
	}
}

// cMetric is a metric with the tokens of its cells, which die with it. Each cell's tag holds its token.
type cMetric[C any] struct {
	*monitoring.Metric[C]

	mutex   sync.Mutex
	tokens  []token
	deleted bool
}

func newMetric[C any](metric *monitoring.Metric[C], err error) *cMetric[C] {
	if errors.Is(err, monitoring.ErrDuplicate) {
		err = status.Errorf(status.AlreadyExists, "%v", err)
	}
	status.Check(err)
	return &cMetric[C]{Metric: metric}
}

func (m *cMetric[C]) cell(cells *handle.Table[C], labels ...string) token {
	cell, tag := m.TaggedCell(labels...)
	if known := tag.Load(); known != 0 {
		return token(known)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if tag.Load() == 0 && !m.deleted {
		made := cells.Add(cell)
		if counter, ok := any(cell).(*monitoring.CounterCell); ok {
			countInC(counter, made)
		}
		m.tokens = append(m.tokens, made)
		tag.Store(uintptr(made))
	}
	return token(tag.Load())
}

// delete removes the metric, and ends the tokens of its cells. A nil metric is allowed.
func (m *cMetric[C]) delete(cells *handle.Table[C]) {
	if m == nil {
		return
	}
	m.Delete()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.deleted = true
	for _, cell := range m.tokens {
		cells.TryDelete(cell)
	}
}

func TF_MetricsToPrometheusText(buf *cBuffer) { buf.fill(status.Must(exporter().Text())) }

// metricsServer is a TF_MetricsServer.
type metricsServer struct {
	*promexport.Server
	port int
}

func TF_NewMetricsServer(where string) *metricsServer {
	protectSignalHandlers()
	listener := status.Must(address.Listen(where))
	return &metricsServer{exporter().Serve(listener), address.Port(listener)}
}

func TF_MetricsServerPort(server *metricsServer) int { return server.port }

func TF_DeleteMetricsServer(server token) {
	if deleted := metricsServers.Delete(server, "server"); deleted != nil {
		deleted.Stop()
	}
}
