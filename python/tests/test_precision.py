"""Choosing a model's precision. A bad TFGO_PRECISION shows whether the keyword has reached the session."""

import pickle

import numpy as np
import pytest

import libtfgo

ROWS = np.array([[1, 2], [3, 4]], np.float32)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_the_keyword_outranks_the_variable_and_is_pickled(folder, model, monkeypatch, precision):
    monkeypatch.setenv("TFGO_PRECISION", "half")
    loaded = libtfgo.load(folder, precision=precision)
    for each in (loaded, pickle.loads(pickle.dumps(loaded))):
        y = each(ROWS)["y"]
        assert y.dtype == np.float32
        np.testing.assert_allclose(y, model(ROWS)["y"], rtol=0.05)


def test_without_the_keyword_the_variable_decides(folder, monkeypatch):
    monkeypatch.setenv("TFGO_PRECISION", "half")
    with pytest.raises(libtfgo.InvalidArgumentError, match='TFGO_PRECISION is "half"'):
        libtfgo.load(folder)


@pytest.mark.parametrize(
    ("precision", "error", "words"),
    [
        ("int4", libtfgo.InvalidArgumentError, '"int4", and must be one of float32, bfloat16, int8'),
        ("", libtfgo.InvalidArgumentError, "must be one of"),
        ("int8\0", libtfgo.InvalidArgumentError, "NUL"),
        (8, TypeError, "precision must be a str"),
    ],
)
def test_an_unknown_precision_is_refused(folder, precision, error, words):
    with pytest.raises(error, match=words):
        libtfgo.load(folder, precision=precision)
