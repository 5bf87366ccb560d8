from deskwork import answer, assert_originals_intact, has_figure

# Full price: the hosts 2, Brands 3, Hoek 2, Amrani 1, Claes 5, Smit 1, Kuiper 3. Under twelve: Hoek 2, Amrani 1.
TOTAL = 17 * 42.75 + 3 * 16.5 + 185

assert_originals_intact()
assert has_figure(answer(), TOTAL), f"the answer lacks {TOTAL}"
