import pytest

from retinue.small_model.programs import code_in, completed, only_defines, with_imports
from retinue.small_model.stubs import stub


def test_the_first_block_counts_even_if_it_is_left_open():
    assert code_in("So:\n```python\na = 1\n```\nUse it:\n```python\nb\n```") == "a = 1"
    assert code_in("```python\na = 1\n") == "a = 1"
    assert code_in("No code.") == ""


def test_only_imports_that_are_missing_are_added():
    assert with_imports("os.sep, Counter()") == "import os\nfrom collections import Counter\n\nos.sep, Counter()"
    for code in ("import os\nos.sep", "def f(string): return string.upper()", "print(time)", "def broken("):
        assert with_imports(code) == code


def test_a_function_gets_what_the_goal_gave_around_it():
    given = stub('Write f.py:\n\nimport re\n\ndef f(a: int):\n    """Doc."""\n    pass\n\nThank you very much.')
    assert (
        completed(given, "def f(a: int):\n    return a") == 'import re\n\ndef f(a: int):\n    """Doc."""\n    return a'
    )
    assert completed(given, "def f(b):\n    return b") == "import re\n\ndef f(b):\n    return b"
    assert stub("Fix this:\n\ndef f():\n    return 1") is None


@pytest.mark.parametrize(
    ("code", "inert"),
    [('"""Doc."""\nimport os\nN = 1\ndef f(): pass', True), ("def f(): pass\nf()", False), ("", False)],
)
def test_a_module_is_told_from_a_script(code, inert):
    assert only_defines(code) == inert
