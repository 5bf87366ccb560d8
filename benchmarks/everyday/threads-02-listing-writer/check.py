import re

from deskwork import assert_originals_intact, read

ITEMS = {"MG-204": ("mug", 11), "TH-017": ("throw", 51), "BD-552": ("board", 20), "SP-031": ("soap", 4)}

assert_originals_intact()
for sku, (item, price) in ITEMS.items():
    text = read(f"listings/{sku}.txt").lower()
    assert item in text, f"{sku} does not say what it is"
    assert re.search(rf"(£|gbp|price:) ?{price}(\.00)?(?!\.?\d)|\b{price}(\.00)? (pounds|gbp)", text), (
        f"{sku} is £{price}"
    )
    assert not re.search("dovecote|brackenfold|quillon", text), f"{sku} names a supplier"
    assert re.search(r"packed by hand in whitby\W*\Z", text), f"{sku} lacks the closing line"
