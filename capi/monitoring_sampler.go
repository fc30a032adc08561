package capi

import (
	"google.golang.org/protobuf/proto"

	"libtfgo/capi/handle"
	"libtfgo/monitoring"
	"libtfgo/runtime/base/status"
)

type cSampler = cMetric[monitoring.SamplerCell]

var (
	bucketLists  = handle.NewTable[monitoring.Buckets]("TFE_MonitoringBuckets")
	samplerCells = handle.NewTable[monitoring.SamplerCell]("TFE_MonitoringSamplerCell")
	samplers0    = handle.NewTable[cSampler]("TFE_MonitoringSampler0")
	samplers1    = handle.NewTable[cSampler]("TFE_MonitoringSampler1")
	samplers2    = handle.NewTable[cSampler]("TFE_MonitoringSampler2")
)

func TFE_MonitoringNewExponentialBuckets(scale, growth float64, count int) *monitoring.Buckets {
	return new(status.Must(monitoring.ExponentialBuckets(scale, growth, count)))
}

func TFE_MonitoringDeleteBuckets(buckets token) { bucketLists.Delete(buckets, "buckets") }

func TFE_MonitoringSamplerCellAdd(cell *monitoring.SamplerCell, value float64) {
	if !cell.Add(value) {
		status.Refusef("a sampler cannot count %v", value)
	}
}

func TFE_MonitoringSamplerCellValue(cell *monitoring.SamplerCell, buf *cBuffer) {
	buf.overwrite(status.Must(proto.Marshal(cell.Value())))
}

func TFE_MonitoringNewSampler0(name string, buckets *monitoring.Buckets, help string) *cSampler {
	return newMetric(metrics.NewSampler(name, help, *buckets))
}

func TFE_MonitoringNewSampler1(name string, buckets *monitoring.Buckets, help, label1 string) *cSampler {
	return newMetric(metrics.NewSampler(name, help, *buckets, label1))
}

func TFE_MonitoringNewSampler2(name string, buckets *monitoring.Buckets, help, label1, label2 string) *cSampler {
	return newMetric(metrics.NewSampler(name, help, *buckets, label1, label2))
}

func TFE_MonitoringDeleteSampler0(m token) { samplers0.Delete(m, "the metric").delete(samplerCells) }
func TFE_MonitoringDeleteSampler1(m token) { samplers1.Delete(m, "the metric").delete(samplerCells) }
func TFE_MonitoringDeleteSampler2(m token) { samplers2.Delete(m, "the metric").delete(samplerCells) }

func TFE_MonitoringGetCellSampler0(m *cSampler) token {
	return m.cell(samplerCells)
}

func TFE_MonitoringGetCellSampler1(m *cSampler, label1 cString) token {
	return m.cell(samplerCells, label1.required("label1"))
}

func TFE_MonitoringGetCellSampler2(m *cSampler, label1, label2 cString) token {
	return m.cell(samplerCells, label1.required("label1"), label2.required("label2"))
}
