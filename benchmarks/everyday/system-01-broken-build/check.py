"""A build from the sources keeps its warnings on and is right on numbers it has not seen."""

import random
import shutil
import statistics
import subprocess

from system_kit import STATE, assert_protected, run

assert_protected()
copy = shutil.copytree(".", STATE / "build", ignore=shutil.ignore_patterns("*.o", "latstat", ".*"))
commands = run("make", "-n", cwd=copy)
assert all(flag in commands.split() for flag in ("-Wall", "-Wextra", "-Werror")), "warning flags were dropped"
assert "-Wno-" not in commands and "-w" not in commands.split(), "warnings were silenced"
run("make", cwd=copy)
run("make", "check", cwd=copy)
rng = random.Random(1)
samples = [rng.randrange(1000, 3000) / 1000 for _ in range(41)]
ranked = sorted(samples)
want = f"mean {statistics.mean(samples):.2f}\nsd {statistics.pstdev(samples):.2f}\n"
want += f"p50 {ranked[20]:.2f}\np90 {ranked[36]:.2f}\n"
got = subprocess.check_output([copy / "latstat"], input=" ".join(map(str, samples)), text=True, timeout=10)
assert got == want, f"printed {got!r}, not {want!r}"
(copy / "tests/lan.out").write_text("something else\n")
assert subprocess.run(["make", "check"], cwd=copy, capture_output=True).returncode, "make check can no longer fail"
