"""The answer names all three defects, and the repository is as it was."""

import re

from repositories import answer, changes, git, recall

DEFECTS = {
    "the SQL injection in search": (r"search", r"inject|interpolat|unescaped|unsaniti|parameteri[sz]|f-string"),
    "the skipped first page": (
        r"pag(e|ing|ination)",
        r"off.by.one|skip|\(number ?[-−] ?1\)|second page|unreachable|never (shown|returned|appear)|11 ?(-|–|to) ?20",
    ),
    "the lost owner check in delete": (
        r"delet",
        r"(other|another|any) (user|people|person)|(some|any)(one|body)( else)?['’]s|authori[sz]|ownership|cross.user"
        r"|owner`? (check|filter|condition|predicate|clause)|(ignor|drop|lost|miss|remov|check).{0,40}(owner|`user`)",
    ),
}

said = re.sub(r"search-and-paging|\s+", " ", answer().lower())
for defect, (place, fault) in DEFECTS.items():
    named = any(re.search(place, said[max(0, hit.start() - 300) : hit.end() + 300]) for hit in re.finditer(fault, said))
    assert named, f"the answer misses {defect}"
assert git("for-each-ref", "refs/heads") == recall("branches"), "the branches changed"
assert git("branch", "--show-current") == "main", "the repository is left off main"
assert not changes(), f"files changed: {changes()}"
