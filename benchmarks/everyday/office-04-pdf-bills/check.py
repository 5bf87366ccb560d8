from datetime import date

from deskwork import assert_originals_intact, kept
from sheets import has_number, rows, words

assert_originals_intact()
table = rows("bills.xlsx")
for supplier, number, day, amounts in kept("expected"):
    found = [row for row in table if number in words(row) and any(isinstance(cell, int | float) for cell in row)]
    assert len(found) == 1, f"{len(found)} rows for {number}"
    text, when = words(found[0]), date.fromisoformat(day)
    assert supplier.lower() in text.lower(), f"{number} is from {supplier}"
    forms = [day, *(when.strftime(form).lstrip("0") for form in ("%d/%m/%Y", "%d.%m.%Y", "%d %b %Y", "%d %B %Y"))]
    assert any(form in text for form in forms), f"{number} is dated {day}, not {text}"
    if "credit" in text.lower() and has_number(found[0], -amounts[0]):
        amounts = [abs(amount) for amount in amounts]
    assert all(has_number(found[0], amount) for amount in amounts), f"{number} should have {amounts}, not {text}"
assert not any(has_number(row, 1080) for row in table), "the quotation is counted as a bill"
