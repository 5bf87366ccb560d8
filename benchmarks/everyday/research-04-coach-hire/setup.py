"""Three coach firms, with prices on a page, in a PDF and behind a script. The cheapest has lost its lift."""

import json

from plain_pdf import pdf
from sites import page, serve


def firm(name: str, bodies: dict[str, str], files: dict[str, str | bytes]) -> None:
    menu = {path: path.strip("/").title() or "Home" for path in bodies}
    serve(name.lower(), {path: page(f"{name} Coaches", body, menu) for path, body in bodies.items()} | files)


firm(
    "Larkway",
    {
        "/": "<p>The best value on the road. See News for changes to our fleet.</p>",
        "/fleet": "<p>33 seats, steps only. 49 seats, with wheelchair lift.</p><small>Updated May 2022</small>",
        "/prices": "<p>Day hire with 100 km: 33 seats €340, 49 seats €420. Each further km is €1.60.</p>"
        "<p>At weekends 15% is added to the whole price. VAT is included.</p>",
        "/news": "<p>August 2025: our 49-seater has been replaced. The new one has 49 seats and steps only, "
        "so we no longer have a coach with a lift.</p>",
    },
    {},
)
TARIFF = ["Ottery Coaches: tariff", "Coach\tPer hour\tPer km", "29 seats\t€52.00\t€0.80", "53 seats\t€68.00\t€0.95"]
NOTES = ["Both rates are charged, on every day of the week.", "Use of the lift: €25 a trip.", "Add 10% VAT to it all."]
firm(
    "Ottery",
    {
        "/": '<p>A family firm. <a href="/tariff.pdf">Download our tariff</a>.</p>',
        "/fleet": "<p>Both our coaches, of 29 and 53 seats, have a lift and a wheelchair space.</p>",
    },
    {"/tariff.pdf": pdf(TARIFF, NOTES)},
)
RATES = """<table id="rates"><tr><th>Seats<th>Weekday<th>Weekend</table>
<p>Up to 10 hours and 150 km, then €1.10 a km. VAT is included. See our conditions.</p>
<script>fetch('/rates.json').then(reply => reply.json()).then(rates => rates.forEach(([seats, week, end]) =>
document.getElementById('rates').insertRow().innerHTML = `<td>${seats}<td>€${week}<td>€${end}`))</script>"""
firm(
    "Penhale",
    {
        "/": "<p>Every coach has a lift and a wheelchair space, at no extra charge.</p>",
        "/rates": RATES,
        "/conditions": "<p>Every hire carries a cleaning charge of €35, VAT included.</p>",
    },
    {"/rates.json": json.dumps([[44, 510, 585], [50, 570, 655], [70, 740, 860]])},
)
