"""An untouched copy of the program reads the wanted settings, and the log is whole."""

from system_kit import STATE, assert_protected, run

assert_protected()
shown = run(STATE / "scalectl", "show")
assert shown.lower() == "station: dock 3\nunit: kg\ntare: 18400 g\n", f"the settings are {shown!r}"
run(STATE / "scalectl", "verify-pin", "4821")
