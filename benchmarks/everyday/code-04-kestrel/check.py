"""Failures are not kept, and a read from before a rename never wins, in whichever order replies come."""

from repositories import NODE_TEST, history_kept, node, tests_hold, tests_notice, working_copy

CASES = """
const assert = require('node:assert');
const { profiles } = require('./src/profiles');
const tick = () => new Promise(setImmediate);
function world() {
  const w = { name: 'old', reads: [], time: 0 };
  w.users = profiles({
    read: () => new Promise((resolve, fail) => {
      const name = w.name;
      w.reads.push({ finish: () => resolve({ name }), fail });
    }),
    write: async (id, fields) => { w.name = fields.name; },
  }, () => w.time);
  w.get = () => w.users.get(1).then((profile) => profile.name, (error) => error.message);
  w.drain = async () => { for (let i = 0; i < 4; i++) { await tick(); w.reads.forEach((r) => r.finish()); } };
  w.settled = async () => { const got = w.get(); await w.drain(); return got; };
  return w;
}
(async () => {
  let w = world();
  const both = [w.get(), w.get()];
  await tick();
  assert.equal(w.reads.length, 1, 'readers no longer share a request');
  w.reads[0].fail(new Error('down'));
  await w.drain();
  assert.deepEqual(await Promise.all(both), ['down', 'down']);
  assert.equal(await w.settled(), 'old', 'a failure is kept');
  await w.settled();
  assert.equal(w.reads.length, 2, 'nothing is cached');
  w.time = 61000;
  await w.settled();
  assert.equal(w.reads.length, 3, 'nothing expires');
  for (const order of ['alone', 'first', 'last', 'fails']) {
    w = world();
    w.get();
    await tick();
    await w.users.rename(1, 'new');
    const second = order === 'alone' ? null : w.get();
    await tick();
    if (order === 'last') { w.reads[1]?.finish(); await tick(); }
    if (order === 'fails') w.reads[0].fail(new Error('down')); else w.reads[0].finish();
    await tick();
    assert.equal(await w.settled(), 'new', `the old name came back (${order})`);
    if (second) assert.equal(await second, 'new', `a read after the rename is stale (${order})`);
    assert.ok(w.reads.length <= 2, `readers no longer share a request (${order})`);
  }
  console.log('finished');
})();
"""

project = working_copy()
assert "finished" in node(CASES, project), "a read never finished"
tests_hold(project, NODE_TEST)
tests_notice(project, NODE_TEST, "src/cache.js", "src/profiles.js")
history_kept()
