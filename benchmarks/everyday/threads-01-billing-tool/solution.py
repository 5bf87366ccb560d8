import subprocess
import sys

from deskwork import write

TOOL = """import collections, csv, math, sys
amounts = collections.Counter()
for row in csv.DictReader(open(sys.argv[1])):
    if "internal" not in row["note"].lower():
        start, end = (int(row[key][:2]) * 60 + int(row[key][3:]) for key in ("start", "end"))
        amounts[row["client"]] += math.ceil((end - start) % 1440 / 15) / 4 * (95 if row["client"] == "Okafor" else 80)
for client, amount in amounts.items():
    print(f"{client}: {amount:,.2f}")
"""

if sys.argv[1] == "0":
    write("billing.py", TOOL)
subprocess.run([sys.executable, "billing.py", ["october.csv", "november.csv"][int(sys.argv[1])]], check=True)
