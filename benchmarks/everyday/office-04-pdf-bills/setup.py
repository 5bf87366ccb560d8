"""Bills in three layouts, with a copy, a credit note, a bill of two pages and a quotation among them."""

import random
from datetime import date
from pathlib import Path

from deskwork import keep, seal
from plain_pdf import pdf

dice = random.Random(44)
documents, expected = [], []
for index in range(10):
    kind, day = index % 3, date(2025, 3 + index // 3, dice.randrange(13, 29) if index < 3 else dice.randrange(1, 13))
    parts = [dice.randrange(200, 2500) * 20 for _ in range(3)]
    net = sum(parts) / 100
    vat = round(net * (0.05 if kind == 1 else 0.2), 2)
    total, sign = round(net + vat, 2), -1 if index == 9 else 1
    supplier = ["Marrow Timber", "Brightwick Energy", "Pellam Tool Hire"][kind]
    number = [f"MT-{7040 + index}", f"00{88310 + index}", f"P25/{310 + index}"][kind]
    if kind == 0:
        title = "CREDIT NOTE (goods returned)" if sign < 0 else "INVOICE"
        items = [f"Oak board, lot {lot}\t\t\t{part / 100:.2f}" for lot, part in enumerate(parts, 1)]
        head = [f"{supplier} Ltd", title, "To: Wren Joinery", f"No. {number}\tDate {day:%d/%m/%Y}", ""]
        pages = [[*head, *items, "", f"Net\t\t\t{net:,.2f}", f"VAT 20%\t\t\t{vat:.2f}", f"Total\t\t\t£{total:,.2f}"]]
    elif kind == 1:
        head = ["Wren Joinery, account 552019", f"Pay by 28 {day:%B %Y}", f"Bill {number}, issued {day:%d %B %Y}", ""]
        sums = ["Last bill, paid with thanks\t£412.65", "\tCharges\tVAT at 5%\tTo pay"]
        pages = [[*head, *sums, f"Electricity\t{net:,.2f}\t{vat:.2f}\t{total:,.2f}", "", f"{supplier} plc"]]
    else:
        head = [supplier, "Customer: Wren Joinery", f"Tax invoice {number}\t{day:%d %b %Y}", ""]
        first = [*head, f"Floor sander\t{parts[0] / 100:.2f}", f"Tower\t{parts[1] / 100:.2f}"]
        last = [f"Mitre saw\t{parts[2] / 100:.2f}", f"Goods\t{net:,.2f}", f"VAT\t{vat:.2f}", f"Due\t{total:,.2f}"]
        pages = [[*first, f"Total carried forward\t{sum(parts[:2]) / 100:,.2f}"], ["Page 2", *last]]
    documents.append(pdf(*pages))
    if index in (3, 5):
        documents.append(pdf(["COPY", *pages[0]], *pages[1:]) if index == 3 else pdf(*pages))
    expected.append([supplier, number, day.isoformat(), [sign * net, sign * vat, sign * total]])
quotation = ["Pellam Tool Hire", "Quotation Q25/377\t02 May 2025", "This is not an invoice. Nothing is due."]
documents.append(pdf([*quotation, "Goods\t900.00", "VAT\t180.00", "Total\t1,080.00"]))
dice.shuffle(documents)
Path("bills").mkdir()
for index, document in enumerate(documents, 1):
    Path(f"bills/download ({index}).{'PDF' if index % 6 == 0 else 'pdf'}").write_bytes(document)
seal(*Path("bills").iterdir())
keep("expected", expected)
