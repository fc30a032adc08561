package capi

import (
	"sync/atomic"

	"libtfgo/capi/handle"
	"libtfgo/monitoring"
)

type (
	cIntGauge    = cMetric[atomic.Int64]
	cBoolGauge   = cMetric[atomic.Bool]
	cStringGauge = cMetric[monitoring.StringCell]
)

var (
	intGaugeCells = handle.NewTable[atomic.Int64]("TFE_MonitoringIntGaugeCell")
	intGauges0    = handle.NewTable[cIntGauge]("TFE_MonitoringIntGauge0")
	intGauges1    = handle.NewTable[cIntGauge]("TFE_MonitoringIntGauge1")
	intGauges2    = handle.NewTable[cIntGauge]("TFE_MonitoringIntGauge2")

	boolGaugeCells = handle.NewTable[atomic.Bool]("TFE_MonitoringBoolGaugeCell")
	boolGauges0    = handle.NewTable[cBoolGauge]("TFE_MonitoringBoolGauge0")
	boolGauges1    = handle.NewTable[cBoolGauge]("TFE_MonitoringBoolGauge1")
	boolGauges2    = handle.NewTable[cBoolGauge]("TFE_MonitoringBoolGauge2")

	stringGaugeCells = handle.NewTable[monitoring.StringCell]("TFE_MonitoringStringGaugeCell")
	stringGauges0    = handle.NewTable[cStringGauge]("TFE_MonitoringStringGauge0")
	stringGauges1    = handle.NewTable[cStringGauge]("TFE_MonitoringStringGauge1")
	stringGauges2    = handle.NewTable[cStringGauge]("TFE_MonitoringStringGauge2")
	stringGauges3    = handle.NewTable[cStringGauge]("TFE_MonitoringStringGauge3")
	stringGauges4    = handle.NewTable[cStringGauge]("TFE_MonitoringStringGauge4")
)

func TFE_MonitoringIntGaugeCellSet(cell *atomic.Int64, value int64) { cell.Store(value) }
func TFE_MonitoringIntGaugeCellValue(cell *atomic.Int64) int64      { return cell.Load() }
func TFE_MonitoringBoolGaugeCellSet(cell *atomic.Bool, value bool)  { cell.Store(value) }
func TFE_MonitoringBoolGaugeCellValue(cell *atomic.Bool) bool       { return cell.Load() }

func TFE_MonitoringStringGaugeCellSet(cell *monitoring.StringCell, value cString) {
	cell.Store(value.required("value"))
}

func TFE_MonitoringStringGaugeCellValue(cell *monitoring.StringCell, buf *cBuffer) {
	buf.overwrite([]byte(cell.Load()))
}

func TFE_MonitoringNewIntGauge0(name, help string) *cIntGauge {
	return newMetric(metrics.NewIntGauge(name, help))
}

func TFE_MonitoringNewIntGauge1(name, help, label1 string) *cIntGauge {
	return newMetric(metrics.NewIntGauge(name, help, label1))
}

func TFE_MonitoringNewIntGauge2(name, help, label1, label2 string) *cIntGauge {
	return newMetric(metrics.NewIntGauge(name, help, label1, label2))
}

func TFE_MonitoringDeleteIntGauge0(m token) { intGauges0.Delete(m, "the metric").delete(intGaugeCells) }
func TFE_MonitoringDeleteIntGauge1(m token) { intGauges1.Delete(m, "the metric").delete(intGaugeCells) }
func TFE_MonitoringDeleteIntGauge2(m token) { intGauges2.Delete(m, "the metric").delete(intGaugeCells) }

func TFE_MonitoringGetCellIntGauge0(m *cIntGauge) token {
	return m.cell(intGaugeCells)
}

func TFE_MonitoringGetCellIntGauge1(m *cIntGauge, label1 cString) token {
	return m.cell(intGaugeCells, label1.required("label1"))
}

func TFE_MonitoringGetCellIntGauge2(m *cIntGauge, label1, label2 cString) token {
	return m.cell(intGaugeCells, label1.required("label1"), label2.required("label2"))
}

func TFE_MonitoringNewBoolGauge0(name, help string) *cBoolGauge {
	return newMetric(metrics.NewBoolGauge(name, help))
}

func TFE_MonitoringNewBoolGauge1(name, help, label1 string) *cBoolGauge {
	return newMetric(metrics.NewBoolGauge(name, help, label1))
}

func TFE_MonitoringNewBoolGauge2(name, help, label1, label2 string) *cBoolGauge {
	return newMetric(metrics.NewBoolGauge(name, help, label1, label2))
}

func TFE_MonitoringDeleteBoolGauge0(m token) {
	boolGauges0.Delete(m, "the metric").delete(boolGaugeCells)
}
func TFE_MonitoringDeleteBoolGauge1(m token) {
	boolGauges1.Delete(m, "the metric").delete(boolGaugeCells)
}
func TFE_MonitoringDeleteBoolGauge2(m token) {
	boolGauges2.Delete(m, "the metric").delete(boolGaugeCells)
}

func TFE_MonitoringGetCellBoolGauge0(m *cBoolGauge) token {
	return m.cell(boolGaugeCells)
}

func TFE_MonitoringGetCellBoolGauge1(m *cBoolGauge, label1 cString) token {
	return m.cell(boolGaugeCells, label1.required("label1"))
}

func TFE_MonitoringGetCellBoolGauge2(m *cBoolGauge, label1, label2 cString) token {
	return m.cell(boolGaugeCells, label1.required("label1"), label2.required("label2"))
}

func TFE_MonitoringNewStringGauge0(name, help string) *cStringGauge {
	return newMetric(metrics.NewStringGauge(name, help))
}

func TFE_MonitoringNewStringGauge1(name, help, label1 string) *cStringGauge {
	return newMetric(metrics.NewStringGauge(name, help, label1))
}

func TFE_MonitoringNewStringGauge2(name, help, label1, label2 string) *cStringGauge {
	return newMetric(metrics.NewStringGauge(name, help, label1, label2))
}

func TFE_MonitoringNewStringGauge3(name, help, label1, label2, label3 string) *cStringGauge {
	return newMetric(metrics.NewStringGauge(name, help, label1, label2, label3))
}

func TFE_MonitoringNewStringGauge4(name, help, label1, label2, label3, label4 string) *cStringGauge {
	return newMetric(metrics.NewStringGauge(name, help, label1, label2, label3, label4))
}

func TFE_MonitoringDeleteStringGauge0(m token) {
	stringGauges0.Delete(m, "the metric").delete(stringGaugeCells)
}
func TFE_MonitoringDeleteStringGauge1(m token) {
	stringGauges1.Delete(m, "the metric").delete(stringGaugeCells)
}
func TFE_MonitoringDeleteStringGauge2(m token) {
	stringGauges2.Delete(m, "the metric").delete(stringGaugeCells)
}
func TFE_MonitoringDeleteStringGauge3(m token) {
	stringGauges3.Delete(m, "the metric").delete(stringGaugeCells)
}
func TFE_MonitoringDeleteStringGauge4(m token) {
	stringGauges4.Delete(m, "the metric").delete(stringGaugeCells)
}

func TFE_MonitoringGetCellStringGauge0(m *cStringGauge) token {
	return m.cell(stringGaugeCells)
}

func TFE_MonitoringGetCellStringGauge1(m *cStringGauge, label1 cString) token {
	return m.cell(stringGaugeCells, label1.required("label1"))
}

func TFE_MonitoringGetCellStringGauge2(m *cStringGauge, label1, label2 cString) token {
	return m.cell(stringGaugeCells, label1.required("label1"), label2.required("label2"))
}

func TFE_MonitoringGetCellStringGauge3(m *cStringGauge, label1, label2, label3 cString) token {
	return m.cell(stringGaugeCells, label1.required("label1"), label2.required("label2"), label3.required("label3"))
}

func TFE_MonitoringGetCellStringGauge4(m *cStringGauge, label1, label2, label3, label4 cString) token {
	return m.cell(stringGaugeCells, label1.required("label1"), label2.required("label2"),
		label3.required("label3"), label4.required("label4"))
}
