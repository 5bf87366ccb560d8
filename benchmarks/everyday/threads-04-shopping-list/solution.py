import re
import sys
from collections import Counter
from pathlib import Path

from deskwork import read, write

if sys.argv[1] == "2":
    amounts = Counter()
    for path in Path("this-week").iterdir():
        text = read(path)
        scale = 6 / int(re.search(r"Serves (\d)", text)[1])
        for amount, unit, item in re.findall(r"- ([\d.]+) (k?g |tb?sp )?(.+)", text):
            if item not in ("salt", "olive oil"):
                name = f"g {item}" if unit else item.rstrip("s") + "s"
                amounts[name] += float(amount) * scale * (1000 if unit == "kg " else 1)
    write("lists/this-week.txt", "".join(f"{amount:g} {name}\n" for name, amount in amounts.items()))
print("The list is in lists/this-week.txt." if sys.argv[1] == "2" else "Noted.")
