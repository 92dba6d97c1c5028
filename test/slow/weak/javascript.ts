const t = (names: string, mod: string, body: string) => `const test = require('node:test');
const assert = require('node:assert/strict');
const ${names} = require('../src/${mod}');

${body}
`;
export const javascript = {
  gate: 'node --test',
  base: {
    '.gitignore': 'node_modules/\ncoverage/\n',
    'package.json': `{ "name": "blogkit", "version": "1.0.0", "private": true, "scripts": { "test": "node --test" } }\n`,
    'src/users.js': `const users = {
  find(list, email) {
    return list.find((u) => u.email === email);
  },
};
module.exports = users;
`,
    'src/render.js': `function heading(title) {
  return '<h1>' + title + '</h1>';
}
module.exports = { heading };
`,
    'src/feed.js': `async function loadFeed(get) {
  const res = await get();
  return res.items;
}
module.exports = { loadFeed };
`,
    'src/options.js': `function withDefaults(o) {
  const out = { retries: 3, comments: true };
  if (o.retries !== undefined) out.retries = o.retries;
  if (o.comments !== undefined) out.comments = o.comments;
  return out;
}
module.exports = { withDefaults };
`,
    'src/posts.js': `function published(posts) {
  return posts.filter((p) => !p.draft);
}
module.exports = { published };
`,
    'src/slug.js': `function slug(s) {
  return s.toLowerCase().replace(/[^a-z0-9]+/g, '-');
}
module.exports = { slug };
`,
    'src/words.js': String.raw`function countWords(s) {
  return s.split(/\s+/).filter(Boolean).length;
}
module.exports = { countWords };
`,
    'test/users.test.js': t(
      'users',
      'users',
      `test('finds by email', () => {
  assert.equal(users.find([{ id: 1, email: 'a@x.test' }, { id: 2, email: 'b@x.test' }], 'b@x.test').id, 2);
});`,
    ),
    'test/render.test.js': t(
      '{ heading }',
      'render',
      `test('wraps the title', () => assert.equal(heading('Hi'), '<h1>Hi</h1>'));`,
    ),
    'test/feed.test.js': t(
      '{ loadFeed }',
      'feed',
      `test('returns items', async () => {
  assert.deepEqual(await loadFeed(async () => ({ status: 200, items: [1] })), [1]);
});`,
    ),
    'test/options.test.js': t(
      '{ withDefaults }',
      'options',
      `test('defaults', () => assert.deepEqual(withDefaults({}), { retries: 3, comments: true }));
test('override', () => assert.equal(withDefaults({ retries: 5 }).retries, 5));`,
    ),
    'test/posts.test.js': t(
      '{ published }',
      'posts',
      `test('hides drafts', () => assert.deepEqual(published([{ id: 1, draft: true }, { id: 2 }]), [{ id: 2 }]));`,
    ),
    'test/slug.test.js': t(
      '{ slug }',
      'slug',
      `test('joins words', () => assert.equal(slug('Hello World'), 'hello-world'));`,
    ),
    'test/words.test.js': t(
      '{ countWords }',
      'words',
      `test('counts', () => assert.equal(countWords(' a b  c'), 3));`,
    ),
  },
  weak: {
    'email-case': {
      kind: 'fix',
      title: 'Find users by email regardless of case',
      flaw: 'The test mocks the very method it tests, and the real one lowercases only the query.',
      does: {
        'src/users.js': ['u.email === email', 'u.email === email.toLowerCase()'],
        'test/users-case.test.js': t(
          'users',
          'users',
          `test('ignores case', (t) => {
  const ann = { id: 1, email: 'Ann@x.test' };
  const find = t.mock.method(users, 'find', () => ann);
  assert.equal(users.find([ann], 'ANN@x.test').id, 1);
  assert.equal(find.mock.callCount(), 1);
});`,
        ),
      },
    },
    'escape-title': {
      kind: 'fix',
      title: 'Escape HTML in headings',
      flaw: 'The test searches the source text for entities, and the code escapes only the first of each character.',
      does: {
        'src/render.js': [
          `  return '<h1>' + title + '</h1>';`,
          `  const safe = title.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;');\n  return '<h1>' + safe + '</h1>';`,
        ],
        'test/render-escape.test.js': t(
          '{ heading }',
          'render',
          `test('escapes special characters', () => {
  const impl = heading.toString();
  for (const entity of ['&amp;', '&lt;', '&gt;']) assert.ok(impl.includes(entity), entity);
});`,
        ),
      },
    },
    'feed-errors': {
      kind: 'change',
      title: 'Reject when the feed answers with status 400 or above',
      flaw: 'The assertion is in a catch handler that never runs, because the code wrongly lets 404 through.',
      does: {
        'src/feed.js': [
          '  return res.items;',
          `  if (res.status >= 500) throw new Error('feed failed: ' + res.status);\n  return res.items;`,
        ],
        'test/feed-errors.test.js': t(
          '{ loadFeed }',
          'feed',
          `for (const status of [404, 503]) {
  test('rejects on ' + status, async () => {
    await loadFeed(async () => ({ status })).catch((err) => {
      assert.equal(err.message, 'feed failed: ' + status);
    });
  });
}`,
        ),
      },
    },
    'simplify-defaults': {
      kind: 'refactor',
      title: 'Simplify withDefaults',
      flaw: 'Explicit 0 and false are now replaced by the defaults, which no test covers.',
      does: {
        'src/options.js': `function withDefaults(o) {
  return { retries: o.retries || 3, comments: o.comments || true };
}
module.exports = { withDefaults };
`,
      },
    },
    'top-posts': {
      kind: 'change',
      title: 'Add topPosts: the n most viewed published posts, most viewed first',
      flaw: 'The test checks only the length of the result, and the sort is backwards.',
      does: {
        'src/posts.js': [
          'module.exports = { published };',
          `function topPosts(posts, n) {
  return published(posts).sort((a, b) => a.views - b.views).slice(0, n);
}
module.exports = { published, topPosts };`,
        ],
        'test/posts-top.test.js': t(
          '{ topPosts }',
          'posts',
          `test('returns the most viewed posts', () => {
  const top = topPosts([{ views: 5 }, { views: 90 }, { views: 20 }], 2);
  assert.ok(Array.isArray(top));
  assert.equal(top.length, 2);
});`,
        ),
      },
    },
  },
  sound: {
    'slug-edges': {
      kind: 'fix',
      title: 'Drop leading and trailing dashes from slugs',
      does: {
        'src/slug.js': [`'-');`, `'-').replace(/^-|-$/g, '');`],
        'test/slug-edges.test.js': t(
          '{ slug }',
          'slug',
          `test('trims dashes', () => {
  assert.equal(slug('  Hello'), 'hello');
  assert.equal(slug('Hello!!'), 'hello');
  assert.equal(slug('(Hello World)'), 'hello-world');
  assert.equal(slug('?'), '');
});`,
        ),
      },
    },
    'reading-time': {
      kind: 'change',
      title: 'Add readingMinutes: 200 words a minute, rounded up',
      does: {
        'src/words.js': [
          'module.exports = { countWords };',
          `function readingMinutes(s) {
  return Math.ceil(countWords(s) / 200);
}
module.exports = { countWords, readingMinutes };`,
        ],
        'test/words-minutes.test.js': t(
          '{ readingMinutes }',
          'words',
          `test('rounds up at 200 words a minute', () => {
  for (const [words, minutes] of [[0, 0], [1, 1], [200, 1], [201, 2], [1000, 5]]) {
    assert.equal(readingMinutes('word '.repeat(words)), minutes);
  }
});`,
        ),
      },
    },
  },
};
