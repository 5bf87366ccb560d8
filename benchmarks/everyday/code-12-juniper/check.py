"""The vCard export is back, as it last was, and works on today's data. The HTML export is not."""

import json
import re
import sys

from repositories import UNITTEST, attempt, git, history_kept, recall, run, tests_hold, working_copy, write

PEOPLE = [{"name": "Ruiz, Zoë; Dr", "phones": ["555-0111", "555-0112"]}, {"name": "Ole", "phones": []}]

project = working_copy()
write({"other.json": json.dumps(PEOPLE)}, project)
output = run(sys.executable, "juniper.py", "vcard", "--book", "other.json", cwd=project)
cards = re.findall(r"(?s)BEGIN:VCARD\n(.*?)END:VCARD", output)
assert len(cards) == 2, output
assert "FN:Ruiz\\, Zoë\\; Dr\n" in cards[0], f"the name is not escaped: {cards[0]}"
assert re.findall(r"(?m)^TEL.*:(.*)$", cards[0]) == PEOPLE[0]["phones"], f"numbers are missing: {cards[0]}"
assert "FN:Ole\n" in cards[1] and "TEL" not in cards[1], cards[1]
assert "html" not in attempt(sys.executable, "juniper.py", "--help", cwd=project).stdout, "the HTML export is back too"
assert run(sys.executable, "juniper.py", "count", "--book", "other.json", cwd=project) == "2\n", "count is broken"
assert not git("diff", recall("base"), "--", "book.json"), "the address book changed"
tests_hold(project, UNITTEST)
history_kept()
