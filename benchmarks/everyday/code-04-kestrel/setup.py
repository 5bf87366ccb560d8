"""A profile cache that keeps failures, and lets a slow read outlive a rename."""

from repositories import append, commit, package, remember, replace, start

CACHE = """
class Cache {
  constructor(load, ttl, now) {
    Object.assign(this, { load, ttl, now });
    this.values = new Map();
  }

  async get(key) {
    const hit = this.values.get(key);
    if (hit && this.now() < hit.expires) return hit.value;
    return this.fetch(key);
  }

  async fetch(key) {
    const value = await this.load(key);
    this.values.set(key, { value, expires: this.now() + this.ttl });
    return value;
  }

  forget(key) {
    this.values.delete(key);
  }
}

module.exports = { Cache };
"""
PROFILES = """
const { Cache } = require('./cache');

exports.profiles = (api, now = Date.now) => {
  const cache = new Cache((id) => api.read(id), 60000, now);
  return {
    get: (id) => cache.get(id),
    async rename(id, name) {
      await api.write(id, { name });
      cache.forget(id);
    },
  };
};
"""
TESTS = """
const test = require('node:test');
const assert = require('node:assert');
const { profiles } = require('../src/profiles');

function fake() {
  const api = { reads: 0, name: 'Aki' };
  api.read = async () => { api.reads++; return { name: api.name }; };
  api.write = async (id, fields) => { api.name = fields.name; };
  return api;
}

test('rename is seen', async () => {
  const users = profiles(fake());
  await users.get(1);
  await users.rename(1, 'Mio');
  assert.equal((await users.get(1)).name, 'Mio');
});
"""
SHARED = """
test('readers share a request', async () => {
  const api = fake();
  const users = profiles(api);
  await Promise.all([users.get(1), users.get(1)]);
  assert.equal(api.reads, 1);
});
"""
README = """
# kestrel

Profiles from a rate-limited API. Tests: `node --test`.

- A profile is cached for a minute. Readers of the same profile share one request.
- An API error reaches the callers that waited for that request.
- A `get` that starts after `rename` has finished gives the new name.
"""

start("node_modules/")
commit("Add a cache", {"package.json": package("kestrel"), "src/cache.js": CACHE})
commit("Serve profiles", {"src/profiles.js": PROFILES, "test/profiles.test.js": TESTS})
replace("src/cache.js", "new Map();\n", "new Map();\n    this.pending = new Map();\n")
SHARE = "if (!this.pending.has(key)) this.pending.set(key, this.fetch(key));\n    return this.pending.get(key);"
replace("src/cache.js", "return this.fetch(key);", SHARE)
replace("src/cache.js", "    return value;", "    this.pending.delete(key);\n    return value;")
append("test/profiles.test.js", SHARED)
commit("Share requests to stay under the rate limit")
commit("Add a readme", {"README.md": README})
remember()
