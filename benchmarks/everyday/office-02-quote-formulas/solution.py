from openpyxl import load_workbook
from sheets import rows

book = load_workbook("quote.xlsx")
quote = book["Quote"]
prices = {name: price for name, _, price in book["Prices"].values}
quote.move_range("A10:D13", rows=2)
for line, name, count in ((10, "Solar light", 6), (11, "Water butt", 2)):
    for column, value in enumerate([name, count, prices[name], f"=B{line}*C{line}"], 1):
        quote.cell(line, column, value).number_format = quote.cell(9, column).number_format
quote["B2"], quote["D12"], quote["D13"] = 0.08, "=SUM(D6:D11)", "=ROUND(D12*B2,2)"
quote["D14"], quote["D15"] = "=ROUND((D12-D13)*B3,2)", "=D12-D13+D14"
for cell in book["Payments"]["B"]:
    cell.value = cell.value.replace("D13", "D15")
book.save("quote.xlsx")
print(f"The new total is £{rows('quote.xlsx')[14][3]:,.2f}.")
