"""The service is up on loopback, lists every complete booking and stores a new one."""

import json
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from system_kit import load

port = load("values")["port"]


def request(method: str, body: str | None = None) -> Any:
    connection = HTTPConnection("127.0.0.1", port, timeout=4)
    try:
        connection.request(method, "/buchungen", body, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError) as error:
        raise AssertionError(f"{method} /buchungen on port {port}: {error!r}") from None


listed = request("GET")
lost = [booking["id"] for booking in load("bookings") if booking not in listed]
assert not lost, f"bookings lost: {lost}"
assert not [booking for booking in listed[57:] if booking.get("raum")], f"bookings nobody made: {listed[57:]}"
request("POST", json.dumps({"raum": "Isar", "tag": "2026-06-02", "name": "Lindqvist"}))
assert request("GET")[-1]["name"] == "Lindqvist", "a new booking is not listed"
assert any("Lindqvist" in file.read_text() for file in Path().rglob("*.jsonl")), "a new booking is not stored"
for table in Path("/proc/net").glob("tcp*"):
    for row in map(str.split, table.read_text().splitlines()[1:]):
        address, _, number = row[1].partition(":")
        if row[3] == "0A" and int(number, 16) == port:
            assert int(address, 16), "the service listens on every interface"
