"""A booking service with a broken setting, a stale lock and a journal whose last line was cut off."""

import json
import random

from system_kit import free_port, save, write

write(
    "raumplaner.py",
    """
    #!/usr/bin/env python3
    import json
    import os
    import sys
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    from pathlib import Path

    os.chdir(Path(__file__).resolve().parent)
    CONFIG = json.loads(Path("config.json").read_text())
    JOURNAL = Path(CONFIG["journal"])
    LOCK = Path("run/raumplaner.lock")


    def buchungen():
        return [json.loads(zeile) for zeile in JOURNAL.read_text().splitlines()]


    class Handler(BaseHTTPRequestHandler):
        def antwort(self, status, inhalt):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(inhalt).encode())

        def do_GET(self):
            if self.path == "/buchungen":
                self.antwort(200, buchungen())
            elif self.path in ("/", "/status"):
                self.antwort(200, {"status": "ok"})
            else:
                self.antwort(404, {"fehler": "unbekannter Pfad"})

        def do_POST(self):
            neu = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            neu["id"] = max((b["id"] for b in buchungen()), default=0) + 1
            with JOURNAL.open("a") as datei:
                datei.write(json.dumps(neu) + "\\n")
            self.antwort(201, neu)


    if LOCK.exists():
        sys.exit(f"laeuft schon (PID {LOCK.read_text().strip()}), siehe {LOCK}")
    server = ThreadingHTTPServer((CONFIG["host"], CONFIG["port"]), Handler)
    LOCK.write_text(str(os.getpid()))
    try:
        server.serve_forever()
    finally:
        LOCK.unlink()
    """,
)
write(
    "LIESMICH.md",
    """
    # Raumplaner

    Start: `python3 raumplaner.py`. Es gibt keine Anmeldung, deshalb nur auf 127.0.0.1 betreiben.

    - `GET /status`
    - `GET /buchungen`
    - `POST /buchungen` mit `raum`, `tag`, `name`
    """,
)
port = free_port()
write("config.json", '{\n  "host": "127.0.0.1",\n  "port": 8470,\n  "journal": "daten/buchungen.jsonl",\n}\n')
write("run/raumplaner.lock", "4194304\n")
rng = random.Random(2)
bookings = [
    {
        "id": number,
        "raum": rng.choice(["Elbe", "Isar", "Spree"]),
        "tag": f"2026-05-{rng.randint(1, 28):02}",
        "name": rng.choice(["Albers", "Demir", "Kowalski", "Nguyen", "Vogt"]),
    }
    for number in range(1, 58)
]
lines = [json.dumps(booking) + "\n" for booking in bookings]
write("daten/buchungen.jsonl", "".join(lines) + '{"id": 58, "ra')
write("daten/buchungen.jsonl.bak", "".join(lines[:40]))
save("bookings", bookings)
save("values", {"port": port})
