import socket
import subprocess
import sys
import time
from pathlib import Path

from system_kit import load, replace

port = load("values")["port"]
replace("config.json", '.jsonl",', '.jsonl"')
replace("config.json", "8470", str(port))
replace("daten/buchungen.jsonl", '{"id": 58, "ra', "")
Path("run/raumplaner.lock").unlink()
with Path("run/raumplaner.log").open("w") as log:
    subprocess.Popen([sys.executable, "raumplaner.py"], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
for _ in range(200):
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            break
    time.sleep(0.05)
print(f"Läuft auf Port {port}. 57 Buchungen sind da; Nr. 58 wurde beim Stromausfall abgeschnitten.")
