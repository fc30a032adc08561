"""What the package repeats of the C headers."""

import pickle
import re

import libtfgo
from libtfgo import _dtypes, _prototypes
from support import ROOT

HEADERS = re.sub(r"//.*", "", "\n".join(path.read_text() for path in (ROOT / "include").rglob("*.h")))
CODES = {"void": "v", "bool": "b", "unsigned char": "b", "int64_t": "q", "size_t": "z", "double": "d", "TF_Buffer": "B"}
CODES |= dict.fromkeys(("int", "const int", "TF_DataType", "TF_Code"), "i")


def test_prototypes_are_those_of_the_headers():
    declared = {}
    for result, name, parameters in re.findall(r"TF_CAPI_EXPORT extern ([^;(]+?) (\w+)\(([^;]*)\);", HEADERS):
        types = [result, *(each.strip().rpartition(" ")[0] for each in parameters.split(",") if each != "void")]
        declared[name] = "".join("p" if "*" in each else CODES.get(each, "?") for each in types)
    for name, prototype in (_prototypes.QUICK | _prototypes.SLOW).items():
        assert prototype.replace(":", "").replace("s", "p") == declared[name], name


def test_each_status_code_has_a_class():
    codes = re.findall(r"TF_(\w+) = (\d+)", re.search(r"enum TSL_Code \{(.*?)\}", HEADERS, re.S)[1])[1:]
    assert len(codes) == 16
    for name, code in codes:
        kind = getattr(libtfgo, name.title().replace("_", "") + "Error")
        copy = pickle.loads(pickle.dumps(kind("words")))
        assert (type(copy), copy.code, str(copy), isinstance(copy, libtfgo.Error)) == (kind, int(code), "words", True)


def test_each_dtype_has_its_code():
    renamed = {"float": "float32", "double": "float64", "half": "float16", "complex": "complex64"}
    codes = re.findall(
        r"TF_(\w+) = (\d+)", re.search(r"enum TF_DataType \{(.*?)\}", HEADERS, re.S)[1].lower().replace("tf_", "TF_")
    )
    assert {renamed.get(name, name): int(code) for name, code in codes} == {
        n: d.code for n, d in _dtypes.BY_NAME.items()
    }
