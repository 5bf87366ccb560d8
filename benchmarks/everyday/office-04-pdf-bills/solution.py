import re
from datetime import datetime
from pathlib import Path

from openpyxl import Workbook
from pypdf import PdfReader

DATES = {"Marrow Timber": "%d/%m/%Y", "Brightwick Energy": "%d %B %Y", "Pellam Tool Hire": "%d %b %Y"}

bills = {}
for path in Path("bills").iterdir():
    text = " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())
    if found := re.search(r"(MT-\d+|00\d{5}|P25/\d+)\D+(\d\d[/ ]\w+[/ ]2025)", text):
        supplier = next(name for name in DATES if name in text)
        sign = -1 if "CREDIT NOTE" in text else 1
        amounts = [sign * float(amount.replace(",", "")) for amount in re.findall(r"[\d,]+\.\d\d", text)[-3:]]
        bills[found[1]] = [supplier, found[1], datetime.strptime(found[2], DATES[supplier]), *amounts]
book = Workbook()
for row in [["Supplier", "Number", "Date", "Net", "VAT", "Total"], *bills.values()]:
    book.active.append(row)
book.save("bills.xlsx")
print(f"bills.xlsx has {len(bills)} rows.")
