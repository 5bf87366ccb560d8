import io
import zipfile

import pytest

from retinue.small_model.agreement import computed_value, final_number, fingerprint, states
from retinue.small_model.programs import wording


@pytest.mark.parametrize(
    ("printed", "answer", "agrees"),
    [
        ("1548136", "The sum is 1,548,136.", True),
        ("0.33333", "About 0.33", True),
        ("42", "Not 42 but 43", False),
        ("['docs/two.txt']", "It is in two.txt.", True),
        ("ab12" * 8, "ab12" * 7, False),
        ("Alice 3", "Bob, with 3 votes", False),
        ("a.txt\nb.txt", "Only b.txt", False),
    ],
)
def test_agreement_of_an_answer_with_a_value(printed, answer, agrees):
    assert states(answer, computed_value(printed, (), ""), "") == agrees


@pytest.mark.parametrize(
    ("code", "printed", "value"),
    [
        ("print(f'{name}, with {n} votes')", "Alice, with 3 votes", "alice 3"),
        ("print(f'{name}, with {n} votes')", "Bob, with 3 votes", "bob 3"),
        ("print('Bob, with 3 votes')", "Bob, with 3 votes", "bob with 3 votes"),
        ("if a: print('Alice:', n)\nelse: print('Bob:', n)", "Bob: 3", "bob 3"),
        ("print('Alice' if a else 'Bob', votes['Bob'])", "Bob 3", "bob 3"),
        ("print('The total is {}.'.format(n))", "The total is 1,200.0.", "1200"),
    ],
)
def test_programs_are_compared_by_all_that_they_compute(code, printed, value):
    assert computed_value(printed, wording(code), "Who won?") == value


def test_numbers_repeated_from_the_goal_are_passed_over():
    assert final_number("It grows by 7 in 30 days.", "And in 30 days?") == "7"
    assert computed_value("7 30", (), "And in 30 days?") == "7"
    assert final_number("30", "And in 30 days?") == computed_value("30", (), "And in 30 days?") == "30"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (b'{"a": 1, "b": 2}', b'{\n  "b": 2, "a": 1\n}\n', True),
        (b"a,3.0\r\nb,4\r\n", b"a,3\nb,4", True),
        (b"a\nb", b"b\na", False),
        (b"3.05", b"35", False),
        (b"v1.0.2", b"v1.2", False),
    ],
)
def test_agreement_of_files(one, other, same):
    assert (fingerprint(one) == fingerprint(other)) == same


def test_an_archive_that_python_cannot_open_is_known_by_its_bytes():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("a", "a")
        archive.infolist()[0].extract_version = 99
    assert fingerprint(data.getvalue()) != fingerprint(b"")


@pytest.mark.parametrize(("printed", "value"), [(str(4 / 3), "1.333333"), ("1e-07", "1e-07"), ("9" * 20, "9" * 20)])
def test_long_and_small_numbers_keep_their_value(printed, value):
    assert computed_value(printed, (), "") == value
    assert states(printed, value, "")
