"""A timetable that one of many commits broke. Later commits hide that one from `git blame`."""

from repositories import append, commit, git, package, read, remember, replace, start

CLOCK = """
exports.parse = (text) => {
  const [h, m] = text.split(':').map(Number);
  return h * 60 + m;
};
exports.show = (n) => [Math.floor(n / 60), n % 60].map((x) => String(x).padStart(2, '0')).join(':');
"""
BOARD = """
const clock = require('./clock');
const lines = require('../lines.json');

exports.next = (stop, now, count = 3) => {
  const times = lines.filter((line) => line.stop === stop).flatMap((line) => line.times.map(clock.parse));
  const sorted = times.sort((a, b) => a - b);
  return sorted.filter((t) => t >= clock.parse(now)).slice(0, count).map(clock.show);
};
"""
LINES = """
[
  {"line": "1", "stop": "Markt", "times": ["07:10", "08:10", "16:10", "17:10", "18:10"]},
  {"line": "2", "stop": "Markt", "times": ["07:40", "08:10", "16:30", "17:40", "19:40"]},
  {"line": "3", "stop": "Hafen", "times": ["06:00", "06:30", "07:00", "07:30"]}
]
"""
CLI = """
const { next } = require('./src/board');

const [stop, now] = process.argv.slice(2);
console.log(next(stop, now).join(' '));
"""
TESTS = """
const test = require('node:test');
const assert = require('node:assert');
const { next } = require('../src/board');

test('next three', () => {
  assert.deepEqual(next('Hafen', '06:10'), ['06:30', '07:00', '07:30']);
});
"""
TWICE = """
test('a time is shown once', () => {
  assert.equal(next('Markt', '08:00', 20).filter((t) => t === '08:10').length, 1);
});
"""


def add_stop(line: int, stop: str) -> None:
    entry = f'  {{"line": "{line}", "stop": "{stop}", "times": ["01:15", "09:{line + 10}", "20:{line + 10}"]}},\n'
    replace("lines.json", "[\n", "[\n" + entry)
    commit(f"Add the stop {stop}")


start("node_modules/")
commit("Read and show times", {"package.json": package("abfahrt"), "src/clock.js": CLOCK})
commit("List the next departures", {"src/board.js": BOARD, "lines.json": LINES, "cli.js": CLI})
commit("Add a test and a readme", {"test/board.test.js": TESTS, "README.md": "# abfahrt\n\nTests: `node --test`\n"})
git("tag", "v1.0")
add_stop(4, "Schule")
replace("src/clock.js", "text.split(':')", "text.split(/[:.]/)")
commit("Change time parsing to accept 16.00")
add_stop(5, "Klinik")
add_stop(6, "Stadion")
replace("src/board.js", "const lines", "const { distinct } = require('./util');\nconst lines")
replace("src/board.js", "times.sort((a, b) => a - b)", "distinct(times).sort((a, b) => a - b)")
append("test/board.test.js", TWICE)
commit("Show a shared time only once", {"src/util.js": "exports.distinct = (items) => [...new Set(items)];\n"})
add_stop(7, "Rathaus")
replace("src/util.js", "Set(items)]", "Set(items)].sort()")
replace("src/board.js", ".sort((a, b) => a - b)", "")
append("src/board.js", "\nexports.stops = () => distinct(lines.map((line) => line.stop));\n")
replace("cli.js", "{ next }", "{ next, stops }")
replace("cli.js", "next(stop, now).join", "(stop ? next(stop, now) : stops()).join")
append("README.md", "\nWithout arguments, `node cli.js` lists the stops from A to Z.\n")
culprit = commit("List the stops when none is given")
add_stop(8, "Zoo")
replace("src/board.js", "line.stop === stop", "line.stop.toLowerCase() === stop.toLowerCase()")
commit("Ignore case in stop names")
add_stop(9, "Bahnhof")
git("mv", "src/util.js", "src/lists.js")
replace("src/board.js", "./util", "./lists")
LISTS = "function distinct(values) {\n  return Array.from(new Set(values)).sort();\n}\n\n"
commit("Tidy the sorting helper", {"src/lists.js": LISTS + "module.exports = { distinct };\n"})
add_stop(10, "Friedhof")
replace("lines.json", '"19:40"', '"19:45"')
commit("Update the times at Markt")
commit("Rename a variable", {"src/board.js": read("src/board.js").replace("sorted", "departures")})
for number, name in enumerate(["Messe", "Uni", "Park", "Altstadt"], 11):
    add_stop(number, name)
remember(culprit=culprit)
