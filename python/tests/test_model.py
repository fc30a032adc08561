import os
import pickle
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import libtfgo
from libtfgo import _wire
from support import BAG, DEMO, PATIENCE

ROWS = np.array([[1, 2], [3, 4]], np.float32)
TAKES = '; the model takes optionally "scale" (float32 []), "x" (float32 [?, 2])'


@pytest.mark.parametrize(
    ("path", "error"), [("gs://bucket/model", libtfgo.UnimplementedError), ("file://model", libtfgo.NotFoundError)]
)
def test_only_local_paths_are_taken(path, error):
    with pytest.raises(error, match=path):
        libtfgo.load(path)
    with pytest.raises(error, match=path), libtfgo.profile(path):
        pass


@pytest.mark.parametrize(
    "path", [DEMO, str(DEMO), f"{DEMO}/", f"file://{DEMO}", os.fsencode(DEMO), DEMO / "saved_model.pb"]
)
def test_the_demo_model_knows_a_bag(path):
    model = libtfgo.load(path)
    assert repr(model.signatures) == "serving_default(file: string[]) -> {label: string[], probability: float32[]}"
    assert model(file=BAG.read_bytes())["label"] == b"bag"


@pytest.mark.parametrize(
    "x",
    [
        ROWS,
        ROWS.tolist(),
        ((1, 2), (3, 4)),
        list(ROWS),
        ROWS.astype(np.float64),
        ROWS.astype(np.int64),
        ROWS.astype(">f4"),
        ROWS.astype(object),
        np.asfortranarray(ROWS),
        np.repeat(ROWS, 2, axis=1)[:, ::2],
        ROWS[::-1].copy()[::-1],
        memoryview(ROWS),
        np.frombuffer(b"\0" + ROWS.tobytes(), np.float32, offset=1).reshape(2, 2),
    ],
)
def test_inputs_are_converted(model, x):
    y = model(x=x)["y"]
    assert y.dtype == np.float32
    assert_array_equal(y, 2 * ROWS)


def test_the_ways_to_pass_inputs(model):
    for result in (
        model(ROWS),
        model({"x": ROWS}),
        model(x=libtfgo.tensor(ROWS)),
        model(x=libtfgo.tensor(ROWS, "float64")),
    ):
        assert_array_equal(result["y"], 2 * ROWS)
    assert_array_equal(model(ROWS, scale=3)["y"], 3 * ROWS)
    assert model([1, 2])["y"].tolist() == [[2, 4]]
    assert model(np.empty((0, 2)))["y"].shape == (0, 2)


def test_signatures_say_what_they_take(model):
    inputs = model.signatures["serving_default"].inputs
    x = inputs["x"]
    assert (x.dtype, x.shape, x.name, x.optional) == (np.float32, (None, 2), "x:0", False)
    assert inputs["scale"].optional
    assert repr(model.signatures["odd/names"]).startswith("odd/names('a b:0': int32[...], self: string[...]) -> ")
    with pytest.raises(KeyError, match=r'no signature "predict".*odd/names'):
        model.signatures["predict"]


def test_names_need_not_be_identifiers(model):
    texts = [["é", b"nul\0"], ["", "long" * 100]]
    result = model.signatures["odd/names"](**{"a b:0": 3.0, "self": texts})
    assert result["1"] == 3
    assert result["class"].tolist() == [["é".encode(), b"nul\0"], [b"", b"long" * 100]]


def test_defaults_sparse_inputs_and_outputs_without_values(model):
    assert model.signatures["negate"]() == {"y": -5}
    assert model.signatures["sparse"]({"s.values": [1], "s.indices": [[0]], "s.dense_shape": [4]})["y"] == [-1]
    assert model.signatures["put"](1) == {}
    with pytest.raises(libtfgo.NotFoundError, match="absent:0"):
        model.signatures["broken"]()


@pytest.mark.parametrize(
    ("positional", "named", "kind", "words"),
    [
        ((), {}, TypeError, 'the input "x" is missing' + TAKES),
        ((), {"x": ROWS, "z": 1}, TypeError, 'there is no input "z"' + TAKES),
        ((ROWS,), {"x": ROWS}, TypeError, 'the input "x" is given twice' + TAKES),
        (([[1, 2, 3]],), {}, ValueError, 'the input "x" (float32 [?, 2]) cannot take the shape [1, 3]'),
        ((ROWS, 1), {}, TypeError, "give the inputs by name; the model takes serving_default("),
        (([[1, 2], [3]],), {}, ValueError, 'the input "x" is not a rectangular array'),
        (([["1", "2"]],), {}, ValueError, "the input \"x\" must be numbers, and holds '1'; the model takes"),
        ((None,), {}, ValueError, 'the input "x" must be numbers, and holds None'),
    ],
)
def test_a_mistake_says_what_the_model_takes(model, positional, named, kind, words):
    with pytest.raises(kind, match="^" + re.escape(words)):
        model(*positional, **named)


@pytest.mark.parametrize("rank", [0, 8, 9, 20])
def test_any_rank_goes_in_and_comes_out(model, rank):
    x = np.full((*[1] * rank, 2)[1:], 3, np.float32)
    assert_array_equal(model.signatures["negate"](x)["y"], -x, strict=True)


def test_a_data_frame_is_taken_by_its_column_names(model):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"id": [7, 8], "self": ["a", "b"], "a b:0": [1.0, 2.0]}, index=[5, 3])
    result = model.signatures["odd/names"](frame)
    assert (result["1"].tolist(), result["class"].tolist()) == ([1, 2], [b"a", b"b"])
    assert model.signatures["negate"](frame.assign(x=[4, 5]))["y"].tolist() == [-4, -5]
    for names in (["a", "b"], ["x", "y"]):
        assert_array_equal(model(pandas.DataFrame(ROWS, columns=names))["y"], 2 * ROWS)
    with pytest.raises(TypeError, match='the input "self" is missing'):
        model.signatures["odd/names"](frame.drop(columns="self"))
    with pytest.raises(ValueError, match=r'"self" must be .* str or bytes'):
        model.signatures["odd/names"](frame.iloc[:1].reindex([5, 6]).fillna({"a b:0": 1}))
    with pytest.raises(ValueError, match=r"cannot take the shape \[2, 1\]"):  # Two rows are not one row of two.
        model(frame.assign(x=[4, 5]))


def test_a_saved_model_has_the_same_variables_and_answers(tmp_path):
    model = libtfgo.load(DEMO)
    name = max(model.variables, key=lambda each: model.variables[each].size)
    weights = model.variables[name]
    model.variables[name][:] = 0
    assert weights.any() and f"{name!r}: float32{list(weights.shape)}" in repr(model.variables)
    model.save(tmp_path / "a/b")
    saved = libtfgo.load(tmp_path / "a/b")
    assert_array_equal(saved.variables[name], weights)
    assert saved(BAG.read_bytes()) == model(BAG.read_bytes())
    with pytest.raises(KeyError, match="its variables are"):
        model.variables["absent"]
    with pytest.raises(libtfgo.AlreadyExistsError, match="is a file"):
        model.save(tmp_path / "a/b/saved_model.pb")


def test_tags_choose_the_graph(folder):
    assert libtfgo.load(folder, ["b", "a"])(1) == {"y": -1}
    with pytest.raises(TypeError, match=r'its signatures are \["negate" "sparse"\]; call one as'):
        libtfgo.load(folder, "several")(1)
    assert libtfgo.load(folder, []).run("negated", {"any": 1}) == {"negated": -1}
    with pytest.raises(libtfgo.NotFoundError, match=r"its tags are.*several"):
        libtfgo.load(folder, "train")


def test_the_only_graph_needs_no_tags(tmp_path):
    shutil.copytree(DEMO, tmp_path / "model")
    file = tmp_path / "model/saved_model.pb"
    file.write_bytes(file.read_bytes().replace(_wire.nested(4, b"serve"), _wire.nested(4, b"other")))
    assert libtfgo.load(file)(BAG.read_bytes())["label"] == b"bag"
    with pytest.raises(libtfgo.NotFoundError, match="other"):
        libtfgo.load(file, "serve")


def test_tensors_are_run_by_name(model):
    assert model.run(inputs={"any": 4}, targets="put") == {}
    assert model.run(["take:0", "negated"], {"any:0": 1}) == {"take:0": 4, "negated": -1}
    for name, words in (("negatd", "similar names are.*negated"), ("y:1", "has 1 outputs"), ("y:x", "has no")):
        with pytest.raises(libtfgo.NotFoundError, match=words):
            model.run(name)


def test_a_frozen_graph_gets_a_signature(tmp_path):
    def node(name, op, type_attribute, *inputs):
        attribute = _wire.nested(5, _wire.nested(1, type_attribute), _wire.nested(2, _wire.integer(6, 1)))
        return _wire.nested(
            1, _wire.nested(1, name), _wire.nested(2, op), *[_wire.nested(3, each) for each in inputs], attribute
        )

    (tmp_path / "graph.pb").write_bytes(node(b"in/x", b"Placeholder", b"dtype") + node(b"out", b"Neg", b"T", b"in/x"))
    assert libtfgo.load(tmp_path / "graph.pb")({"in/x": 1}) == {"out": -1}


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("m.keras", b"PK", "Keras"),
        ("m.ONNX", b"\x08", "ONNX"),
        ("m.pb", b"\xff", "or a GraphDef"),
        ("m", b"", "empty"),
    ],
)
def test_other_files_are_named(tmp_path, name, contents, words):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(libtfgo.InvalidArgumentError, match=words):
        libtfgo.load(tmp_path / name)


def test_a_missing_model_is_not_found(tmp_path):
    with pytest.raises(libtfgo.NotFoundError, match=r"absent.*no such file or folder"):
        libtfgo.load(tmp_path / "absent")


def test_changing_an_array_does_not_change_the_model(model):
    model.signatures["table"]()["table"][:] = 0
    assert (model.signatures["table"]()["table"] == 7).all()
    kept = np.ones(100_000, np.float32)
    model.signatures["put"](kept)
    kept[:] = 0
    assert model.signatures["take"]()["value"].all()


def test_a_large_result_is_not_copied_and_outlives_its_model(model):
    y = model(np.ones((100_000, 2)))["y"]
    model.close()
    assert y.flags.writeable and not y.flags.owndata and (y == 2).all()
    with pytest.raises(libtfgo.FailedPreconditionError, match="has been closed"):
        model(ROWS)


def test_threads_are_inside_one_model_at_once(model):
    with ThreadPoolExecutor(3) as pool:
        waiting = [pool.submit(model.signatures["take"]) for _ in range(3)]
        for value in range(3):
            model.signatures["put"](value)
        assert sorted(each.result(PATIENCE)["value"] for each in waiting) == [0, 1, 2]


def test_a_pickled_model_loads_again(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    model = libtfgo.load(folder.name, ["a", "b"])
    stored = pickle.dumps((model, model.signatures["negate"]))
    model.close()
    monkeypatch.chdir("/")
    assert [each(2) for each in pickle.loads(stored)] == [{"y": -2}] * 2
