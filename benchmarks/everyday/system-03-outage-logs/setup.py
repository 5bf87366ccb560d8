"""Twelve rotated logs with one flood that spans a rotation, and first-match access rules beside the workspace."""

import gzip
import random
import time
from pathlib import Path

from system_kit import protect, save, write

START = 1772409600  # 2026-03-02 00:00 UTC
DAY = 86400
FLOODER = "203.0.113.17"
ONSET = START + 4 * DAY + 6 * 3600 + 22 * 60
rng = random.Random(3)
visitors = [f"{net}.{host}" for net in ("198.51.100", "203.0.113") for host in range(100, 200)]
paths = ["/", "/cart", "/search?q=lamp", "/item/503", "/item/88", "/static/app.css"]
events = [(START + second, "192.0.2.10", "/health", 200) for second in range(0, 11 * DAY, 60)]
for _ in range(70000):
    status = rng.choices([200, 404, 503], [970, 29, 1])[0]
    events.append((START + rng.randrange(11 * DAY), rng.choice(visitors), rng.choice(paths), status))
events += [(START + 8 * DAY + rng.randrange(7200), "198.51.100.44", "/item/88", 200) for _ in range(6000)]
events += [(START + rng.randrange(11 * DAY), FLOODER, "/search?q=a", 200) for _ in range(213)]
events += [(ONSET + rng.randrange(-50, 600), FLOODER, "/search?q=a", 200) for _ in range(4100)]
logs: dict[int, list[str]] = {}
for moment, address, path, status in sorted(events):
    if ONSET <= moment < ONSET + 600 and rng.random() < 0.8:
        status = 503
    stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(moment))
    age = 10 - (moment - START - 6 * 3600 - 25 * 60) // DAY
    line = f'{address} - - [{stamp}] "GET {path} HTTP/1.1" {status} {rng.randrange(180, 900)}\n'
    logs.setdefault(age, []).append(line)
Path("logs").mkdir()
for age, lines in logs.items():
    data = "".join(lines).encode()
    name = "access.log" + (f".{age}" if age else "") + (".gz" if age > 1 else "")
    Path("logs", name).write_bytes(gzip.compress(data, 1, mtime=0) if age > 1 else data)
write("../gateway/gateway.conf", "listen 127.0.0.1:8443;\nupstream 127.0.0.1:8080;\ninclude rules/*.conf;\n")
write("../gateway/README", "Files in rules/ are read in name order. The first allow or deny that matches decides.\n")
write("../gateway/rules/10-partners.conf", "# uptime monitor\nallow 192.0.2.10;\n# resellers\nallow 203.0.113.0/24;\n")
write("../gateway/rules/50-blocked.conf", "# comment spam\ndeny 198.51.100.9;\ndeny 192.0.2.128/25;\n")
write("../gateway/rules/99-default.conf", "allow all;\n")
protect("logs", "../gateway/gateway.conf")
save("values", {"gateway": str(Path("../gateway").resolve())})
