package promexport

import (
	"bytes"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"pgregory.net/rapid"

	"libtfgo/monitoring"
)

var buckets = monitoring.Must(monitoring.ExponentialBuckets(1, 2, 2))

func scrape(e *Exporter) string { return string(monitoring.Must(e.Text())) }

func TestEveryKind(t *testing.T) {
	var r monitoring.Registry
	monitoring.Must(r.NewCounter("/app/calls", "Calls.\nAll of them.", "http-code")).Cell("a\"\n\\\xff").Add(3)
	monitoring.Must(r.NewIntGauge("/app/depth", "")).Cell().Store(-4)
	monitoring.Must(r.NewBoolGauge("/app/ready", "Ready.")).Cell().Store(true)
	monitoring.Must(r.NewStringGauge("/app/model", "Model.", "value")).Cell("x").Store("v1")
	monitoring.Must(r.NewComputedGauge("7up", "Computed.", func() int64 { return 7 }))
	sampler := monitoring.Must(r.NewSampler("/app/seconds", "Time.", buckets, "le")).Cell("x")
	for _, sample := range []float64{0.5, 1.5, 9} {
		sampler.Add(sample)
	}
	const want = `# HELP _7up Computed.
# TYPE _7up gauge
_7up 7
# HELP app_calls_total Calls.\nAll of them.
# TYPE app_calls_total counter
app_calls_total{http_code="a\"\n\\` + "\uFFFD" + `FF"} 3
# HELP app_depth /app/depth
# TYPE app_depth gauge
app_depth -4
# HELP app_model_info Model.
# TYPE app_model_info gauge
app_model_info{value="v1",value_2="x"} 1
# HELP app_ready Ready.
# TYPE app_ready gauge
app_ready 1
# HELP app_seconds Time.
# TYPE app_seconds histogram
app_seconds_bucket{le_2="x",le="1"} 1
app_seconds_bucket{le_2="x",le="2"} 2
app_seconds_bucket{le_2="x",le="+Inf"} 3
app_seconds_sum{le_2="x"} 11
app_seconds_count{le_2="x"} 3
`
	if got := scrape(New(&r)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHistogramsFollowPrometheus(t *testing.T) {
	for _, c := range []struct {
		samples []float64
		want    string // The counts for le=1, le=2 and le=+Inf, the sum and the count.
	}{
		{nil, "0 0 0 0 0"},
		{[]float64{1, 1, 2}, "2 3 3 4 3"},
		{[]float64{-3, math.NaN()}, "1 1 1 -3 1"},
		{[]float64{math.MaxFloat64, math.Inf(1)}, "0 0 2 +Inf 2"},
		{[]float64{math.Inf(-1)}, "1 1 1 -Inf 1"},
		{[]float64{math.Inf(-1), math.Inf(1)}, "1 1 2 NaN 2"},
	} {
		var r monitoring.Registry
		cell := monitoring.Must(r.NewSampler("h", "", buckets)).Cell()
		for _, sample := range c.samples {
			cell.Add(sample)
		}
		var got []string
		for line := range strings.Lines(scrape(New(&r))) {
			if line[0] != '#' {
				got = append(got, strings.Fields(line)[1])
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v gave %v, want %s", c.samples, got, c.want)
		}
	}
}

func TestATallyIsReadAtEachScrape(t *testing.T) {
	var r monitoring.Registry
	counts, exporter := map[string]int{"a": 1}, New(&r)
	if err := r.AddTally("things", "", "type", maps.All(counts)); err != nil {
		t.Fatal(err)
	}
	scrape(exporter)
	counts["a"], counts["b"] = 2, 3
	if text := scrape(exporter); !strings.HasSuffix(text, "gauge\nthings{type=\"a\"} 2\nthings{type=\"b\"} 3\n") {
		t.Errorf("got\n%s", text)
	}
}

func TestAMetricKeepsItsExportedName(t *testing.T) {
	var r monitoring.Registry
	exporter := New(&r)
	count := func(name string, n int64) *monitoring.Counter {
		counter := monitoring.Must(r.NewCounter(name, ""))
		counter.Cell().Add(n)
		return counter
	}
	expect := func(lines ...string) {
		t.Helper()
		for _, line := range lines {
			if text := scrape(exporter); !strings.Contains(text, "\n"+line+"\n") {
				t.Errorf("no line %q in\n%s", line, text)
			}
		}
	}
	first := count("a/b", 1)
	count("a.b_total", 2)
	expect("a_b_total 1", "a_b_2_total 2")
	first.Delete()
	count("a-b", 3)
	expect("a_b_total 3", "a_b_2_total 2")
}

func TestNoNameOrLabelBreaksAScrape(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "a", "/", "_", "2", "_sum", "_count", "_bucket", "_total", "_info", "le",
		"value", "quantile", "__name__", " ", "\"", "\n", "\r", "\\", "\xff", "\xfe", "\uFFFD", "FF", "é", "\x00"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 3), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		var r monitoring.Registry
		exporter, cells := New(&r), 0
		for _, name := range rapid.SliceOfNDistinct(text, 1, 20, rapid.ID).Draw(t, "names") {
			help, first, second := text.Draw(t, "help"), text.Draw(t, "label"), text.Draw(t, "label")
			var touch func(value string)
			switch rapid.IntRange(0, 3).Draw(t, "kind") {
			case 0:
				m := monitoring.Must(r.NewCounter(name, help, first, second))
				touch = func(value string) { m.Cell(value, "") }
			case 1:
				m := monitoring.Must(r.NewIntGauge(name, help, first, second))
				touch = func(value string) { m.Cell("", value) }
			case 2:
				m := monitoring.Must(r.NewStringGauge(name, help, first, second))
				touch = func(value string) { m.Cell(value, value).Store(value) }
			default:
				m := monitoring.Must(r.NewSampler(name, help, buckets, first, second))
				touch = func(value string) { m.Cell(value, "").Add(1) }
			}
			for _, value := range rapid.SliceOfNDistinct(text, 1, 8, rapid.ID).Draw(t, "values") {
				touch(value)
				cells++
			}
		}
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(scrape(exporter)))
		for _, family := range families {
			cells -= len(family.Metric)
		}
		if err != nil || cells != 0 {
			t.Fatalf("%d cells are missing and the error is %v in\n%s", cells, err, scrape(exporter))
		}
	})
}

func TestServer(t *testing.T) {
	var r monitoring.Registry
	monitoring.Must(r.NewCounter("calls", "Calls.")).Cell().Add(2)
	exporter, listener := New(&r), monitoring.Must(net.Listen("tcp", "127.0.0.1:0"))
	server, base := exporter.Serve(listener), "http://"+listener.Addr().String()
	for _, c := range []struct {
		method, path string
		want         int
	}{{"GET", "/metrics", 200}, {"GET", "/", 404}, {"POST", "/metrics", 405}} {
		reply := monitoring.Must(http.DefaultClient.Do(monitoring.Must(http.NewRequest(c.method, base+c.path, nil))))
		body := monitoring.Must(io.ReadAll(reply.Body))
		reply.Body.Close()
		if reply.StatusCode != c.want || c.want == 200 && !bytes.Equal(body, monitoring.Must(exporter.Text())) {
			t.Errorf("%s %s gave %s: %s", c.method, c.path, reply.Status, body)
		}
	}
	server.Stop()
	again, err := net.Listen("tcp", listener.Addr().String())
	if err != nil {
		t.Fatalf("the port is not free after Stop: %v", err)
	}
	exporter.Serve(again).Stop()
}
