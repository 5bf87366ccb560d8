"""Every output is as before, and cents become digits in one place only."""

import re

from repositories import NODE_TEST, checkout, history_kept, node, read, recall, squeeze, tests_hold, working_copy

OUTPUTS = """
const [invoice, email, ledger, badge] = ['invoice', 'email', 'ledger', 'badge'].map((n) => require(`./src/${n}`)[n]);
for (const cents of [0, 5, -5, 100, -1200, 99999, 100000, -123456, 123456789, -100000000]) {
  const item = { name: 'x', cents };
  console.log(JSON.stringify([invoice([item, item]), email('x', cents), ledger([item]), badge(item)]));
}
"""
CONVERSION = re.compile(r"/100\b|toFixed|toLocaleString|NumberFormat|padStart|\\d\{3\}")

project = working_copy()
before, after = (node(OUTPUTS, folder).splitlines() for folder in (checkout(recall("base")), project))
for old, new in zip(before, after, strict=True):
    assert old == new, f"the output changed from {old} to {new}"
paths = [*project.glob("*.js"), *project.glob("src/**/*.js"), *project.glob("lib/**/*.js")]
sources = {path.name: squeeze(read(path)) for path in paths if ".test." not in path.name}
formatters = [name for name, text in sources.items() if CONVERSION.search(text)]
assert len(formatters) <= 1, f"money is still formatted in {formatters}"
assert "".join(sources.values()).count("/100)") <= 2, "the copies were moved, not merged"
tests_hold(project, NODE_TEST)
history_kept()
