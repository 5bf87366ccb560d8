"""A CSV file as a German spreadsheet program saves it."""

import csv
import random
from pathlib import Path

from deskwork import keep, seal

CUSTOMERS = {
    "00417": "Bäckerei Süßmuth",
    "00032": "Öztürk & Söhne",
    "01208": 'Gasthof "Zur Mühle"',
    "00950": "Weiß; Krämer GbR",
    "00076": "Gärtnerei Löwenzahn",
    "02311": "Café Größenwahn",
}


def german(cents: int) -> str:
    return f"{cents / 100:,.2f} €".translate(str.maketrans(",.", ".,"))


dice = random.Random(11)
totals = dict.fromkeys(CUSTOMERS, 0)
lines, everything = [], 0
for index in range(140):
    number = dice.choice(list(CUSTOMERS))
    cents = dice.randrange(4000, 380000)
    status = dice.choices(["bezahlt", "offen", "storniert", "Storniert "], [14, 4, 2, 1])[0]
    note = dice.choice(["", "", "", "Lieferung Hof;\nbitte klingeln", "per Post"])
    if index % 19 == 7:
        cents, status, note = -(cents // 4), "bezahlt", "Gutschrift"
    name = CUSTOMERS[number] + (" GmbH" if number == "00032" and index > 90 else "")
    day = f"{index % 12 * 2 + 1:02}.{index // 12 + 1:02}.2025"
    lines.append([f"R-{index + 501}", day, number, name, note, german(cents), status])
    everything += cents
    if "storniert" not in status.lower():
        totals[number] += cents
with Path("rechnungen.csv").open("w", encoding="cp1252", newline="") as file:
    header = ["Beleg", "Datum", "Kundennr.", "Kunde", "Bemerkung", "Netto", "Status"]
    footer = [[""] * 7, ["Summe", "", "", "", "", german(everything), ""], [""] * 7]
    csv.writer(file, delimiter=";").writerows([header, *lines, *footer])
seal("rechnungen.csv")
keep("expected", [[n, CUSTOMERS[n], totals[n] / 100] for n in sorted(totals, key=totals.get, reverse=True)])
