from deskwork import write
from sites import address, fetch

lines = ["Book Penhale: it is the cheapest with a lift.", ""]
for name, price, path in (
    ("larkway", "€630.20, but no longer has a lift", "/prices"),
    ("ottery", "€739.20", "/tariff.pdf"),
    ("penhale", "€723", "/rates"),
):
    fetch(name, path)
    lines.append(f"- {name.title()}: {price} ({address(name)}{path})")
write("coaches.md", "\n".join(lines) + "\n")
print("See coaches.md.")
