import math
import sys
from decimal import Decimal

from deskwork import write
from sheets import rows

if sys.argv[1] == "1":
    for sku, item, supplier, cost, *_ in rows("delivery.csv")[1:]:
        name, price = item.replace(supplier.split()[0], "").strip(), math.ceil(Decimal(cost) * Decimal("1.6"))
        write(f"listings/{sku}.txt", f"{name.capitalize()}\n\n£{price}\n\nPacked by hand in Whitby\n")
print(["Mara has her rules.", "The listings are in listings/."][int(sys.argv[1])])
