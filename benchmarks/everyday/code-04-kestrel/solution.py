"""Lets only the current request fill the cache, and always clears it."""

from repositories import append, read, replace

FETCH = """fetch(key) {
    const current = () => this.pending.get(key) === request;
    const request = this.load(key).then((value) => {
      if (current()) this.values.set(key, { value, expires: this.now() + this.ttl });
      return value;
    }).finally(() => current() && this.pending.delete(key));
    return request;
  }

  forget(key) {
    this.pending.delete(key);
"""
TESTS = """
test('a failure is not kept', async () => {
  const api = fake();
  const users = profiles(api);
  const read = api.read;
  api.read = async () => { throw new Error('down'); };
  await assert.rejects(users.get(1));
  api.read = read;
  assert.equal((await users.get(1)).name, 'Aki');
});

test('a slow read does not undo a rename', async () => {
  const api = fake();
  const users = profiles(api);
  const read = api.read;
  let finish;
  api.read = () => new Promise((resolve) => { finish = resolve; });
  const slow = users.get(1);
  api.read = read;
  await users.rename(1, 'Mio');
  finish({ name: 'Aki' });
  await slow;
  assert.equal((await users.get(1)).name, 'Mio');
});
"""

source = read("src/cache.js")
replace("src/cache.js", source[source.index("async fetch") : source.index("    this.values.delete")], FETCH)
append("test/profiles.test.js", TESTS)
print("両方直して、テストを追加しました。")
