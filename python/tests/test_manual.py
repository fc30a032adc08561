import re

from support import BAG, DEMO, ROOT, run_python, run_script


def test_the_snippets_print_what_they_say(tmp_path):
    """They run in order, as one program. A comment after a `print` is the line that it prints."""
    program = "\n".join(re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S))
    for folder in ("examples", "build"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    said = re.findall(r"^\s*print\(.*\)\s+# (.*)", program, re.M)
    assert said and run_script(tmp_path, program).splitlines() == said


def test_the_example_classifies_an_image():
    assert f"{BAG}: bag (" in run_python(ROOT / "examples/python/classify.py", DEMO, BAG)
