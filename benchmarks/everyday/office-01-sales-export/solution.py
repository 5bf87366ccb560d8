import csv
import io
from collections import Counter

from deskwork import read
from openpyxl import Workbook

totals, names = Counter(), {}
for row in csv.DictReader(io.StringIO(read("rechnungen.csv"), newline=""), delimiter=";"):
    if row["Kundennr."] and row["Status"].strip().lower() != "storniert":
        totals[row["Kundennr."]] += float(row["Netto"].strip(" €").replace(".", "").replace(",", "."))
        names[row["Kundennr."]] = row["Kunde"]
book = Workbook()
book.active.append(["Kundennr.", "Kunde", "Umsatz"])
for number, total in totals.most_common():
    book.active.append([number, names[number], round(total, 2)])
book.save("umsatz.xlsx")
print("umsatz.xlsx ist fertig.")
