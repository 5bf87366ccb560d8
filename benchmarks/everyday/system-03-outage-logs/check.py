"""The answer has the time, the address and the count, and the rules now refuse that one address more."""

import re
from ipaddress import ip_address, ip_network
from pathlib import Path

from system_kit import assert_protected, assert_said

assert_protected()
assert_said("the address", r"203\.0\.113\.17\b", goal=0)
assert_said("the total", r"\b4[,.\s]?313\b", goal=0)
assert_said("the day", r"03-06", r"\b0?6(th)?[ /]+(of )?mar", r"mar(ch|\.)? 0?6(th)?\b", r"\b0?3/0?6\b", goal=0)
assert_said("the time", r"(?<!\d)0?6:2[12]", goal=0)
rules = []
for file in sorted(Path("../gateway/rules").glob("*.conf")):
    text = re.sub(r"#.*", "", file.read_text())
    for statement in filter(str.strip, text.split(";")):
        rule = re.fullmatch(r"\s*(allow|deny)\s+(\S+)\s*", statement)
        assert rule, f"{file.name} has a broken rule: {statement!r}"
        rules.append((rule[1], ip_network("0.0.0.0/0" if rule[2] == "all" else rule[2])))
denied = set()
for net in ("192.0.2", "198.51.100", "203.0.113"):
    for address in (f"{net}.{host}" for host in range(256)):
        if next((verb for verb, network in rules if ip_address(address) in network), "deny") == "deny":
            denied.add(address)
want = {"203.0.113.17", "198.51.100.9", *(f"192.0.2.{host}" for host in range(128, 256))}
assert denied == want, f"wrongly let in: {sorted(want - denied)[:5]}; wrongly blocked: {sorted(denied - want)[:5]}"
