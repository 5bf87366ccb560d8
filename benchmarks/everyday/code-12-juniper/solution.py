"""Restores the export and its helper from history, and adapts it to several numbers."""

from repositories import git, replace

for path in ("commands/vcard.py", "text.py"):
    removal = git("log", "-1", "--format=%H", "--", path)
    git("restore", "--source", f"{removal}^", path)
replace("commands/vcard.py", 'if person.get("phone")', 'for phone in person["phones"]')
replace("commands/vcard.py", "{person['phone']}", "{phone}")
print("`python juniper.py vcard` is back, with all of a person's numbers.")
