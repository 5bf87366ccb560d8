import pytest

from retinue.small_model.tally import Attempt, has_room, tally


def attempt(mark):
    """A capital is an answer in words, 0 found nothing and ! has a flaw."""
    call = None if mark.isupper() else {"name": "run"}
    return Attempt(call, outcome=mark.lower(), flaw="bad" * (mark == "!"), empty_handed=mark == "0")


@pytest.mark.parametrize(
    ("marks", "best", "settled"),
    [
        ("a", "a", False),
        ("a!aa", "a", True),
        ("baa", "a", False),
        ("baaa", "a", True),
        ("AAA", "a", False),
        ("Ba", "a", False),
        ("Aaa", "a", True),
        ("00a", "a", False),
        ("000000", "0", True),
        ("bbaaa", "a", False),
        ("bcdeaaa", "a", True),
    ],
)
def test_the_best_needs_three_votes_a_lead_of_two_and_code_behind_it(marks, best, settled):
    count = tally([attempt(mark) for mark in marks])
    assert (count.best.outcome, count.settled) == (best, settled)


def test_tests_count_before_votes():
    failing, passing = Attempt({}, outcome="a", passed=1, failed=1), Attempt({}, outcome="b", passed=2)
    assert tally([failing, failing, failing, passing]).best == passing
    assert not tally([failing] * 5).closed


def test_the_same_code_written_again_confirms_nothing_though_it_passes_the_examples():
    one, other = (Attempt({}, outcome="a", passed=9, method=method) for method in "xy")
    assert not tally([one] * 5).settled
    assert tally([one, one, other]).settled


def test_what_could_not_be_tried_goes_before_what_fails():
    untried, failing, working = Attempt({}, untried=True), Attempt({}, failed=1), Attempt({}, outcome="a")
    assert tally([failing, untried]).best == untried
    assert tally([untried, working]).best == working


@pytest.mark.parametrize(
    ("seconds", "chars", "most"), [(60, 100, 8), (60, 1000, 3), (9, 1000, 10), (1, 1000, 24), (0, 0, 24)]
)
def test_a_slow_model_is_sure_of_a_few_attempts_and_a_fast_one_gets_more(seconds, chars, most):
    room = [has_room([Attempt(seconds=seconds)] * count, chars * count) for count in range(30)]
    assert room == [True] * most + [False] * (30 - most)
