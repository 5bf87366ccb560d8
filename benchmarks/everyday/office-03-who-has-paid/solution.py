import re

from deskwork import write
from sheets import rows

invoices = {row[0][4:]: (row[2].upper(), row[3]) for row in rows("invoices.xlsx")[1:]}
left = {number: amount for number, (_, amount) in invoices.items()}
for _, text, out, into in rows("bank.csv")[1:]:
    paid = float((into or f"-{out}").replace(",", ""))
    theirs = [number for number, (name, _) in invoices.items() if name in text]
    named = [n for n in re.findall(r"\d{4}", text) if n in theirs] or [n for n in theirs if invoices[n][1] == paid]
    for number in named:
        share = min(paid, left[number])
        left[number], paid = round(left[number] - share, 2), paid - share
write("owing.csv", "Invoice,Customer,Left\n" + "".join(f"INV-{n},{invoices[n][0]},{x}\n" for n, x in left.items() if x))
print(f"{sum(left.values()):,.2f} is still owed.")
