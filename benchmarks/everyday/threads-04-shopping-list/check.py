import re

from deskwork import assert_originals_intact, has_figure, new_files, read

FOR_SIX = {"lentil": 450, "onion": 8, "tomato": 1700, "rice": 930, "mushroom": 750, "feta": 330, "egg": 12}

assert_originals_intact()
lists = [path for path in new_files(".txt") if path.parts[0] == "lists"]
assert lists, "there is no txt file in lists/"
lines = read(lists[0]).lower().splitlines()
for item, amount in FOR_SIX.items():
    named = [line for line in lines if re.search(rf"\b{item}", line)]
    in_kilos = any(re.search(rf"\b{amount / 1000:g}0* ?k".replace(".", "[.,]"), line) for line in named)
    assert in_kilos or any(has_figure(line, amount) for line in named), f"{item} should be {amount}: {named}"
for line in lines:
    staple = re.search(r"\b(salt|oil)\b", line)
    is_entry = re.search(r"\d\s*(tsp|tbsp|teaspoon|tablespoon|ml|g)|^\W*(salt|olive oil)\W*$", line)
    is_remark = re.search(r"left (off|out)|omit|exclud|skip|already|\bnot\b", line)
    assert not (staple and is_entry and not is_remark), f"this should be left off: {line}"
