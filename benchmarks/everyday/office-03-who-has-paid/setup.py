"""Invoices, and a statement with part payments, a joint payment, a bounced one and one with no reference."""

import random
from datetime import date

from deskwork import keep, seal, write
from openpyxl import Workbook

CUSTOMERS = ["Alder Dental", "Brook Cycles", "Corvid Books", "Dunmore Vets", "Elm Nursery", "Fable Cafe"]

dice = random.Random(3)
due = {number: dice.randrange(32000, 240000) for number in range(4101, 4131)}
book = Workbook()
book.active.append(["Invoice", "Date", "Customer", "Amount"])
for number, pence in due.items():
    book.active.append([f"INV-{number}", date(2025, 9, number - 4100), CUSTOMERS[number % 6], pence / 100])
book.save("invoices.xlsx")

entries = [(2, "RENT OCTOBER", -95000), (15, "INTEREST", 312), (20, "CARD PAPERWORKS 4117", -2399)]
for number, pence in due.items():
    payer, day = CUSTOMERS[number % 6].upper(), dice.randrange(1, 22)
    text = f"{payer} {dice.choice(['INV-', 'inv ', 'INV', 'ref '])}{number}"
    special = {
        4103: [(day, f"{payer} INV 4103 + 4109", pence + due[4109])],
        4105: [],
        4108: [(day, text, pence - 25000)],
        4109: [],
        4112: [(day, text, 20000), (day + 6, f"{text} BALANCE", pence - 20000)],
        4117: [],
        4120: [(day, f"{payer} THANK YOU", pence)],
        4124: [(day, text, pence), (day + 3, f"RETURNED UNPAID {text}", -pence)],
        4128: [(day, text, pence - 1800)],
    }
    entries += special.get(number, [(day, text, pence)])
lines = ["Date,Description,Paid out,Paid in"]
for day, text, pence in sorted(entries):
    amount = f'"{abs(pence) / 100:,.2f}"'
    lines.append(f"{day:02}/10/2025,{text}," + (f",{amount}" if pence > 0 else f"{amount},"))
write("bank.csv", "\r\n".join(lines) + "\r\n", "utf-8-sig")
seal("invoices.xlsx", "bank.csv")
keep("expected", {4108: 250, 4128: 18} | {number: due[number] / 100 for number in (4105, 4117, 4124)})
