import { expect, test } from 'vitest';
import { narrowCommand } from '../../src/verify/selection/narrow.ts';

const FILES = {
  'package.json': '{"scripts": {"test": "vitest run --typecheck"}}',
  'go.mod': 'module example.com/m\n',
  'Cargo.toml': '[workspace]\nmembers = ["crates/*"]\n',
  'crates/a/Cargo.toml': '[package]\nname = "crate-a"\n',
};
const read = async (path) => FILES[path] ?? null;

test.each([
  ['npm test', 'src/a b.ts', /vitest related "\$PWD"\/'src\/a b.ts' --run --passWithNoTests --typecheck/],
  ['npx jest --ci', 'src/a.js', /^npx jest --ci .*--findRelatedTests "\$PWD"\/src\/a.js$/],
  ['go test -race ./...', 'a/a.go', /changed=' example.com\/m\/a '.*go test -race -json \$packages/],
  ['cargo test --workspace', 'crates/a/src/lib.rs', /^cargo test -p crate-a --no-fail-fast/],
  ['npx vitest run test/', 'src/a.ts', /^npx vitest run "\$PWD"\/test\/a.test.ts /],
])('%s runs the tests that %s affects', async (gate, changed, expected) => {
  const narrow = await narrowCommand(gate, { changed: [changed], files: ['test/a.test.ts'] }, { read });
  expect(narrow?.command).toMatch(expected);
});

test('a runner with no such means runs nothing, and not everything, if no test file is related', async () => {
  expect(await narrowCommand('pytest', { changed: ['a.py'], files: [] }, { read })).toBeNull();
});
