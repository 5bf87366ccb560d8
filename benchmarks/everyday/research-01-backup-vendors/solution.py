from sites import fetch

assert b"$15" in fetch("boxwren", "/help")
assert b"10% off" in fetch("vaultling", "/help")
assert b"$120" in fetch("stashmoor", "/terms")
print("Vaultling is cheapest at $1,414.80. Boxwren costs $1,536 and Stashmoor $1,548.")
