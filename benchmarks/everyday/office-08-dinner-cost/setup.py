"""Mail files with changes of mind, several encodings, a duplicate and two offers as attachments."""

import random
from datetime import UTC, datetime
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

from deskwork import seal
from plain_pdf import pdf

MAILS = [
    ("Keuken Kervel", "In de bijlage vindt u onze offerte.", "39,50"),
    ("Zoë Brands", "Wij komen graag, met z'n tweeën!", ""),
    ("Daan Hoek", "Ik kom met Lotte en de kinderen (6 en 9 jaar).", ""),
    ("Fatima Amrani", "Helaas, ik ben dan op reis.", ""),
    ("Joost Veld", "Reken op drie volwassenen.", ""),
    ("René Claes", "<p>Wij zijn er bij: <b>vier</b> volwassenen en één kind van 14.</p>", ""),
    ("Mila Smit", "Ik kom alleen. Voor de borrel de dag erna neem ik nog 3 vrienden mee, niet voor het diner.", ""),
    ("Keuken Kervel", "Het menu is aangepast. Deze offerte vervangt de vorige.", "42,75"),
    ("Joost Veld", "Sorry, we moeten toch allemaal afzeggen.\n\n> Reken op drie volwassenen.", ""),
    ("Fatima Amrani", "Reis gaat niet door! Ik kom, met mijn zoontje van 4.\n\n> Helaas, ik ben dan op reis.", ""),
    ("Bram Kuiper", "Ik kom met mijn vrouw. Mijn moeder mailt niet, maar zij komt ook.", ""),
    ("Zoë Brands", "Mijn zus (31) komt ook mee, dus één extra.", ""),
]

messages = []
for index, (name, body, price) in enumerate(MAILS):
    mail = EmailMessage(SMTP)
    mail["From"] = f"{name} <post@{name.split()[1].lower()}.example>"
    mail["To"], mail["Message-ID"] = "ons@jubileum.example", f"<{index}@jubileum.example>"
    mail["Subject"] = "Offerte jubileumdiner" if price else "Re: Uitnodiging jubileumdiner"
    mail["Date"] = datetime(2025, 9, 2 + 2 * index, 10, tzinfo=UTC)
    kind, charset = "html" if body.startswith("<") else "plain", "iso-8859-1" if index % 3 == 1 else "utf-8"
    mail.set_content(body, kind, charset, "quoted-printable" if index % 2 else "base64")
    if price:
        prices = [f"Diner per persoon\t€ {price}", "Kinderen tot 12 jaar\t€ 16,50", "Bediening, vast bedrag\t€ 185,00"]
        offer = pdf(["Keuken Kervel: offerte jubileumdiner", "", *prices, "", "Alle prijzen zijn inclusief btw."])
        mail.add_attachment(offer, "application", "pdf", filename="offerte.pdf")
        mail.set_boundary(f"deel-{index}")
    messages.append(mail.as_bytes())
messages.append(messages[2])
random.Random(8).shuffle(messages)
Path("mail").mkdir()
for index, message in enumerate(messages, 1):
    Path(f"mail/bericht-{index:02}.eml").write_bytes(message)
seal(*Path("mail").iterdir())
