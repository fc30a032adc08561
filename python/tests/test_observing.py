import json
from http.client import HTTPConnection

import pytest

import libtfgo
from libtfgo import metrics, ops


def test_metrics_hold_their_values():
    counter = metrics.Counter("/test/count", "Counts.", ["self", "amount"])
    counter.increment(self="a", amount=1)
    counter.increment(2, amount="1", self="a")
    assert (counter.value(self="a", amount=1), counter.value(self="b", amount=1)) == (3, 0)
    for value in (-(2**63), True, 'é"\n'):
        gauge = metrics.Gauge(f"/test/{type(value).__name__}", type=type(value))
        gauge.set(value)
        assert gauge.value() == value
    histogram = metrics.Histogram("/test/sizes", start=1, factor=10, buckets=2)
    for sample in (2, 5, 50):
        histogram.observe(sample)
    seen = histogram.value()
    assert (seen[:4], seen.buckets[10]) == ((3, 57, 2, 50), 2)


def test_a_metric_is_served_while_it_lives():
    counter = metrics.Counter("/test/served", labels="path")
    counter.increment(path='"\n')
    with pytest.raises(libtfgo.AlreadyExistsError):
        metrics.Counter("/test/served")
    with metrics.Server(0) as server:
        connection = HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", "/metrics")
        assert rb'test_served_total{path="\"\n"} 1' in connection.getresponse().read()
        connection.close()
    del counter
    assert "test_served" not in metrics.text()


@pytest.mark.parametrize(
    ("mistake", "kind"),
    [
        (lambda: metrics.Counter("m").increment(-1), ValueError),
        (lambda: metrics.Counter("m1").increment(1.5), TypeError),
        (lambda: metrics.Counter("m2", labels=["a"]).increment(b=1), TypeError),
        (lambda: metrics.Counter("m3", labels=["a"]).increment(a="x\0y"), ValueError),
        (lambda: metrics.Counter("m4", labels=["a", "b", "c"]), ValueError),
        (lambda: metrics.Gauge("m5").set(2**63), ValueError),
        (lambda: metrics.Gauge("m6", type=float), ValueError),
        (lambda: metrics.Histogram("m7", factor=1), ValueError),
        (lambda: metrics.Histogram("m8").observe(float("nan")), ValueError),
    ],
)
def test_a_bad_metric_or_value_is_refused(mistake, kind):
    with pytest.raises(kind):
        mistake()


def test_a_trace_is_saved_even_if_the_block_raises(tmp_path, model):
    with pytest.raises(KeyError), libtfgo.profile(tmp_path / "new/trace.json"):
        ops.Square(2), model([[1, 2]])
        raise KeyError
    events = json.loads((tmp_path / "new/trace.json").read_text())["traceEvents"]
    assert {"Square", "SessionRun"} <= {event.get("name") for event in events}


def test_one_profile_runs_at_a_time(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError), libtfgo.profile(tmp_path / "file/trace.json"):
        pytest.fail("the block ran")
    with (
        libtfgo.profile(tmp_path / "logs"),
        pytest.raises(libtfgo.UnavailableError),
        libtfgo.profile(tmp_path / "second"),
    ):
        pytest.fail("the block ran")
    assert len(list(tmp_path.glob("logs/plugins/profile/*/*.xplane.pb"))) == 1
