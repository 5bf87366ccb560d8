import re

from deskwork import answer, assert_originals_intact, has_figure, kept
from sheets import has_amount, rows, words

assert_originals_intact()
expected = kept("expected")
listed = [(found[1], row) for row in rows("owing.csv") if (found := re.search(r"\b(41[0-3]\d)\b(?!\.\d)", words(row)))]
assert sorted(number for number, _ in listed) == sorted(expected), f"listed: {[number for number, _ in listed]}"
for number, row in listed:
    assert has_amount(row, expected[number]), f"{expected[number]} is left on {number}, not {words(row)}"
assert has_figure(answer(), sum(expected.values())), f"the answer lacks the total {sum(expected.values()):.2f}"
