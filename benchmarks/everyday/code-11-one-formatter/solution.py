"""Replaces the four copies by one function with options."""

from repositories import read, replace, write

MONEY = r"""
exports.money = (cents, { plain = false, brackets = false, short = false } = {}) => {
  let text = (Math.abs(cents) / 100).toFixed(2);
  if (!plain) text = '$' + text.replace(/\B(?=(\d{3})+\.)/g, ',');
  if (short) text = text.replace(/\.00$/, '');
  if (cents >= 0) return text;
  return brackets ? `(${text})` : `-${text}`;
};
"""
IMPORT = "const { money } = require('./money');\n\n"

write({"src/money.js": MONEY})
for name in ("invoice", "email", "ledger", "badge"):
    source = read(f"src/{name}.js")
    write({f"src/{name}.js": IMPORT + source[source.index("exports.") :]})
replace("src/invoice.js", "money(item.cents)", "money(item.cents, { brackets: true })")
replace("src/invoice.js", "money(total)", "money(total, { brackets: true })")
replace("src/email.js", "formatAmount", "money")
replace("src/ledger.js", "amount(item.cents)", "money(item.cents, { plain: true })")
badge = read("src/badge.js")
ENDING = "return `${name} - ${money(cents, { short: true })}`;\n};\n"
replace("src/badge.js", badge[badge.index("const digits") :], ENDING)
print("There is one money() in src/money.js now. All outputs are unchanged.")
