from deskwork import assert_originals_intact, kept
from openpyxl import load_workbook
from sheets import has_number, rows, words

assert_originals_intact()
table = rows("umsatz.xlsx")
cells = list(load_workbook("umsatz.xlsx").active.rows)
places = []
for number, name, total in kept("expected"):
    found = [place for place, row in enumerate(table) if name in words(row) and has_number(row, total)]
    assert found, f"no row gives {name} the number {total}"
    padded = any(cell.value == int(number) and cell.number_format == "00000" for cell in cells[found[0]])
    assert padded or number in words(table[found[0]]), f"{name} lacks the customer number {number}"
    places.append(found[0])
assert places == sorted(places), "the largest is not first"
