"""Puts the unfinished work aside, commits the fix, and brings the work back."""

from repositories import commit, git, replace

git("stash", "-u")
replace("pay.py", "minute(end) - minute(start)", "(minute(end) - minute(start)) % 1440")
replace("pay.py", "minute(end)) if m < 6 * 60 or m >= 22 * 60", "minute(start) + worked(start, end)) if NIGHT")
replace("pay.py", "NIGHT", "not 6 * 60 <= m % 1440 < 22 * 60")
commit("Pay shifts that pass midnight")
git("stash", "pop")
print("Fixed and committed. Your holiday work is still uncommitted.")
