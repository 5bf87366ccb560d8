"""Four copies of a money formatter, which differ in ways that the tests do not cover."""

from repositories import append, commit, package, remember, start

INVOICE = r"""
function money(cents) {
  const digits = (Math.abs(cents) / 100).toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ',');
  return cents < 0 ? `($${digits})` : `$${digits}`;
}

exports.invoice = (items) => {
  const total = items.reduce((sum, item) => sum + item.cents, 0);
  return [...items.map((item) => `${item.name}: ${money(item.cents)}`), `Total: ${money(total)}`].join('\n');
};
"""
EMAIL = r"""
function formatAmount(cents) {
  const digits = (Math.abs(cents) / 100).toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ',');
  return cents < 0 ? `-$${digits}` : `$${digits}`;
}

exports.email = (name, cents) => `Hi ${name}, your balance is ${formatAmount(cents)}.`;
"""
LEDGER = r"""
function amount(cents) {
  const digits = (Math.abs(cents) / 100).toFixed(2);
  return cents < 0 ? `-${digits}` : digits;
}

exports.ledger = (items) => items.map((item) => `${item.name},${amount(item.cents)}`).join('\n');
"""
BADGE = r"""
exports.badge = ({ name, cents }) => {
  if (cents === 0) return `${name} - free`;
  const digits = (Math.abs(cents) / 100).toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ',');
  return `${name} - ${cents < 0 ? '-' : ''}$${digits.replace(/\.00$/, '')}`;
};
"""
TESTS = """
const test = require('node:test');
const assert = require('node:assert');

const tea = { name: 'Tea', cents: 450 };
"""

start("node_modules/")
README = "# tillroll\n\nTexts for the shop. The bank imports the ledger as it is. Tests: `node --test`\n"
commit("Start", {"package.json": package("tillroll"), "README.md": README, "test/texts.test.js": TESTS})
for name, source, arguments, expected, message in [
    ("invoice", INVOICE, "[tea]", r"Tea: $4.50\nTotal: $4.50", "Print invoices, with refunds in brackets"),
    ("email", EMAIL, "'Al', 450", "Hi Al, your balance is $4.50.", "Write the balance email"),
    ("ledger", LEDGER, "[tea]", "Tea,4.50", "Export the ledger for the bank"),
    ("badge", BADGE, "tea", "Tea - $4.50", "Add short price badges"),
]:
    body = f"  const {{ {name} }} = require('../src/{name}');\n  assert.equal({name}({arguments}), '{expected}');\n"
    append("test/texts.test.js", f"\ntest('{name}', () => {{\n{body}}});\n")
    commit(message, {f"src/{name}.js": source})
remember()
