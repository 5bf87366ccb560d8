"""Catches up with the remote, fixes the rounding and pushes."""

from repositories import append, commit, git, replace

git("pull", "--ff-only")
replace("size.c", "value >= 1024", "value >= 1023.95")
append("CHANGES.md", "- Use the next unit when a size rounds up to 1024.\n")
commit("Use the next unit when a size rounds up")
git("push")
print("Fixed and pushed to main.")
