from retinue.small_model.examples import examples, variations


def found(goal):
    return [(each.call, each.expected) for each in examples(goal)]


def test_examples_in_their_usual_spellings():
    goal = ">>> f([1, (2)])\n'a'\nf(1) == 3\nf('x)') => true # so\nf(n) -> int\nf(2) is even\n"
    assert found(goal) == [("f([1, (2)])", "'a'"), ("f(1)", "3"), ("f('x)')", "True")]


def test_variations_change_one_argument_at_a_time():
    calls = variations(examples("f([1, 2], 5) == 0"))
    assert {"f([2, 1], 5)", "f([1, 2], 6)"} < set(calls)
    assert "f([2, 1], 6)" not in calls


def test_dots_are_no_expected_value():
    assert found(">>> f(1)\n...\nf(2) == [1, ...]") == []
