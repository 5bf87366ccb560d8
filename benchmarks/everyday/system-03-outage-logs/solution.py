import gzip
import sys
from collections import Counter
from pathlib import Path

from system_kit import write

rows = []
for file in Path("logs").iterdir():
    data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    rows += [line.split() for line in data.decode().splitlines()]
refused = [row for row in rows if row[8] == "503"]
address = Counter(row[0] for row in refused).most_common(1)[0][0]
if sys.argv[1] == "0":
    start = min(minute for minute, count in Counter(row[3][1:18] for row in refused).items() if count > 20)
    print(f"It began {start} UTC. {address} made {sum(row[0] == address for row in rows)} requests in all.")
else:
    write("../gateway/rules/05-floods.conf", f"deny {address};\n")
    print("Blocked, ahead of the resellers' rule that would have let it in.")
