"""A quote whose totals stand right under its items, and a second sheet that refers to them."""

from openpyxl import Workbook
from openpyxl.styles import Font, PatternFill

ITEMS = [("Paving slab", 48, 7.4), ("Sharp sand", 5, 42.0), ("Oak sleeper", 9, 31.5), ("Labour day", 4, 210.0)]
MONEY = '"£"#,##0.00'

book = Workbook()
quote = book.active
quote.title = "Quote"
quote.append(["Thistledown Gardens: quote 2291"])
quote.append(["Discount rate", 0.05])
quote.append(["VAT rate", 0.2])
quote.append([])
quote.append(["Item", "Qty", "Unit price", "Amount"])
for line, item in enumerate(ITEMS, 6):
    quote.append([*item, f"=B{line}*C{line}"])
quote.append(["Subtotal", None, None, "=SUM(D6:D9)"])
quote.append(["Less discount", None, None, "=ROUND(D10*B2,2)"])
quote.append(["VAT due", None, None, "=ROUND((D10-D11)*B3,2)"])
quote.append(["Total", None, None, "=D10-D11+D12"])
quote["B2"].number_format = quote["B3"].number_format = "0%"
for row in quote["C6:D13"]:
    for cell in row:
        cell.number_format = MONEY
for cell in (*quote[5], *quote[13]):
    cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor="DDEBD0")
quote.column_dimensions["A"].width = 34

prices = book.create_sheet("Prices")
prices.append(["Item", "Our cost", "Customer price"])
for name, _, price in [*ITEMS, ("Solar light", 0, 18.75), ("Mains light", 0, 44.0), ("Water butt", 0, 56.9)]:
    prices.append([name, round(price * 0.7, 2), price])
payments = book.create_sheet("Payments")
payments.append(["Deposit", "=ROUND(Quote!D13*0.3,2)"])
payments.append(["On completion", "=Quote!D13-B1"])
book.save("quote.xlsx")
