"""A command line on commander 5, whose tests miss most of what version 12 breaks. Needs the npm registry."""

from repositories import append, commit, package, remember, replace, run, start

CLI = r"""
const fs = require('node:fs');
const program = require('commander');

program.name('cols').option('-d, --delimiter <char>', 'what separates the columns');

function rows(file) {
  return fs.readFileSync(file, 'utf8').trimEnd().split('\n').map((line) => line.split(program.delimiter || ','));
}

program
  .command('count <file>')
  .option('--no-header', 'the first line is data too')
  .action((file, cmd) => console.log(rows(file).length - (cmd.header ? 1 : 0)));

program.parse(process.argv);
"""
PICK = """
const fs = require('node:fs');

module.exports = (program, rows) => {
  program
    .command('pick <file> <column>')
    .option('-u, --unique', 'show each value once')
    .option('-o, --output <file>', 'write to a file')
    .action((file, column, cmd) => {
      const [header, ...data] = rows(file);
      if (!header.includes(column)) {
        console.error(`${cmd.name()}: no column ${column}`);
        process.exit(3);
      }
      let values = data.map((row) => row[header.indexOf(column)]);
      if (cmd.unique) values = [...new Set(values)];
      if (!cmd.output) return console.log(values.join('\\n'));
      fs.writeFileSync(cmd.output, values.join('\\n') + '\\n');
      if (!cmd.parent.quiet) console.log(`wrote ${values.length} values`);
    });
};
"""
TESTS = r"""
const test = require('node:test');
const assert = require('node:assert');
const { execFileSync } = require('node:child_process');

const cols = (...args) => execFileSync('node', ['cli.js', ...args], { encoding: 'utf8' });

test('count', () => {
  assert.equal(cols('count', 'sample.csv'), '3\n');
});
"""
PICK_TEST = r"""
test('pick', () => {
  assert.equal(cols('pick', 'sample.csv', 'city', '-u'), 'Oslo\nLima\n');
});
"""

start("node_modules/")
commit("Start", {"package.json": package("cols"), "README.md": "# cols\n\nSee `node cli.js --help`. `npm test`.\n"})
run("npm", "install", "commander@5.1.0", "--prefer-offline", "--no-audit", "--no-fund")
SAMPLE = "name,city\nAda,Oslo\nBo,Lima\nCy,Oslo\n"
commit("Count rows", {"cli.js": CLI, "sample.csv": SAMPLE, "test/cli.test.js": TESTS})
replace("cli.js", "program.parse", "require('./commands/pick')(program, rows);\n\nprogram.parse")
replace("cli.js", "the columns');", "the columns');\nprogram.option('-q, --quiet', 'no progress messages');")
append("test/cli.test.js", PICK_TEST)
commit("Pick a column", {"commands/pick.js": PICK})
remember()
