package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/monitoring"
	"libtfgo/runtime/base/status"
)

type cCounter = cMetric[monitoring.CounterCell]

var (
	counterCells = handle.NewTable[monitoring.CounterCell]("TFE_MonitoringCounterCell")
	counters0    = handle.NewTable[cCounter]("TFE_MonitoringCounter0")
	counters1    = handle.NewTable[cCounter]("TFE_MonitoringCounter1")
	counters2    = handle.NewTable[cCounter]("TFE_MonitoringCounter2")
)

func TFE_MonitoringCounterCellValue(cell *monitoring.CounterCell) int64 { return cell.Value() }

func TFE_MonitoringCounterCellIncrementBy(cell *monitoring.CounterCell, value int64) {
	if !cell.Add(value) {
		status.Refusef("a counter cannot go down, and value is %d", value)
	}
}

func TFE_MonitoringNewCounter0(name, help string) *cCounter {
	return newMetric(metrics.NewCounter(name, help))
}

func TFE_MonitoringNewCounter1(name, help, label1 string) *cCounter {
	return newMetric(metrics.NewCounter(name, help, label1))
}

func TFE_MonitoringNewCounter2(name, help, label1, label2 string) *cCounter {
	return newMetric(metrics.NewCounter(name, help, label1, label2))
}

func TFE_MonitoringDeleteCounter0(m token) { counters0.Delete(m, "the metric").delete(counterCells) }
func TFE_MonitoringDeleteCounter1(m token) { counters1.Delete(m, "the metric").delete(counterCells) }
func TFE_MonitoringDeleteCounter2(m token) { counters2.Delete(m, "the metric").delete(counterCells) }

func TFE_MonitoringGetCellCounter0(m *cCounter) token {
	return m.cell(counterCells)
}

func TFE_MonitoringGetCellCounter1(m *cCounter, label1 cString) token {
	return m.cell(counterCells, label1.required("label1"))
}

func TFE_MonitoringGetCellCounter2(m *cCounter, label1, label2 cString) token {
	return m.cell(counterCells, label1.required("label1"), label2.required("label2"))
}
