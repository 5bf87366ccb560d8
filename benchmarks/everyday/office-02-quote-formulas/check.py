from deskwork import STATE, answer, has_figure
from openpyxl import load_workbook
from sheets import has_number, rows, words

ITEMS = {"paving": (48, 7.4), "sand": (5, 42), "sleeper": (9, 31.5), "labour": (4, 210)}
ITEMS |= {"solar": (6, 18.75), "butt": (2, 56.9)}

book = load_workbook("quote.xlsx")
assert book.sheetnames == ["Quote", "Prices", "Payments"], "the sheets changed"
assert book["Prices"].max_row == 8 and book["Prices"]["C6"].value == 18.75, "the price list changed"
quote = book["Quote"]
line = {}
for key in [*ITEMS, "subtotal", "total"]:
    labels = {cell.row: str(cell.value).lower() for cell in quote["A"]}
    found = [row for row, label in labels.items() if (label == key if "total" in key else key in label)]
    assert len(found) == 1, f"{len(found)} lines for {key}"
    line[key] = found[0]
    assert quote.cell(found[0], 4).data_type == "f", f"the amount for {key} is not a formula"
    assert "£" in quote.cell(found[0], 4).number_format, f"the amount for {key} is not shown as money"
assert all(line[key] < line["subtotal"] for key in ITEMS), "an item stands under the subtotal"
assert quote.cell(line["total"], 4).font.bold and quote.column_dimensions["A"].width > 30, "formatting was lost"
assert quote["B2"].value == 0.08, "the discount is not 8%"


def worked_out(sheet: str) -> list[list]:
    book.active = book[sheet]
    book.save(STATE / "trial.xlsx")
    return rows(STATE / "trial.xlsx")


def assert_adds_up(subtotal: float, discount: float) -> float:
    net = subtotal - round(subtotal * discount, 2)
    total = net + round(net * 0.2, 2)
    shown = worked_out("Quote")[line["total"] - 1]
    assert has_number(shown, total), f"expected {total:.2f}, found {words(shown)}"
    deposit, rest = worked_out("Payments")[:2]
    assert has_number(deposit, total * 0.3) and has_number(rest, total * 0.7), "Payments does not follow the total"
    return total


# Prices may be looked up by formula: work them out once.
shown = worked_out("Quote")
for key in ITEMS:
    quote.cell(line[key], 3).value = shown[line[key] - 1][2]
subtotal = sum(count * price for count, price in ITEMS.values())
total = assert_adds_up(subtotal, 0.08)
assert has_figure(answer(), total), f"the answer lacks {total:.2f}"
# The workbook must still follow its inputs.
quote.cell(line["butt"], 2).value, quote["B2"] = 3, 0.1
assert_adds_up(subtotal + 56.9, 0.1)
