from deskwork import favours, has_figure, report

TOTALS = {"Boxwren": (14 * 7 + 2 * 15) * 12, "Vaultling": (95 + 4 * 9) * 12 * 0.9, "Stashmoor": 14 * 8.5 * 12 + 120}

text = report()
for name, total in TOTALS.items():
    assert name.lower() in text.lower(), f"{name} is not named"
    assert has_figure(text, total) or has_figure(text, round(total)), f"{name} costs {total:.2f}"
assert favours(text, "Vaultling", ["Boxwren", "Stashmoor"]), "Vaultling is not named as the cheapest"
