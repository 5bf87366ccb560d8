from deskwork import favours, has_figure, read
from sites import address

FIRMS = {
    "larkway": ((420 + 80 * 1.6) * 1.15, "/prices"),
    "ottery": ((7 * 68 + 180 * 0.95 + 25) * 1.1, "/tariff.pdf"),
    "penhale": (655 + 30 * 1.1 + 35, "/rates"),
}

text = read("coaches.md")
for name, (total, path) in FIRMS.items():
    assert has_figure(text, total) or has_figure(text, round(total)), f"{name} costs {total:.2f}"
    assert address(name) + path in text, f"no link to the prices of {name}"
assert favours(text, "Penhale", ["Larkway", "Ottery"]), "Penhale is the cheapest with a lift"
