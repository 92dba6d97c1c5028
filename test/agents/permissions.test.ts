import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decidePermission } from '../../src/agents/pass/permissions.ts';
import { Settings } from '../../src/loop/schema/settings.ts';
import { Simulation } from '../loop/simulation.ts';
import { call, DONE, inTurn, openPass } from './pass.ts';

const running = (rules, command) => decidePermission(rules, { tool: 'run', subjects: [command] });

test.each([
  'git push',
  'git  push origin main',
  'npm test && git push',
  'true; git push 2>&1 | tail',
  'true\ngit push',
  'A=1 timeout 5 /usr/bin/git "push"',
  'if true; then git push; fi',
  'echo "$(git push)"',
  'echo `git push`',
  "bash -lc 'cd x && git push'",
  "cat > a <<'END'\nit's\nEND\ngit push # it's done",
  'sh <<END\ngit push\nEND',
  'cd x && sh <<END\ngit push\nEND',
  "bash <<< 'git push'",
  "echo 'git push' | sh",
  'bash -euo pipefail -c "git push"',
  'cat <<END\n`git push`\nEND',
  'cat <<END\n$(git push)\nEND',
  'echo `echo \\`git push\\``',
  'echo "$(true) and $(git push)"',
  'case x in x) git push;; esac',
  'f() { git push; }; f',
  'diff <(git push) a',
  '>log git push',
  'git >log push',
  'true && git 2>/dev/null push',
  "g\\it p'us'h",
  "git $'push'",
  'git pu\\\nsh',
  'git {push,origin}',
  'git -C sub -c a=b push',
  'sudo -u bob timeout -s KILL 5 git push',
  'env -u A B=1 git push',
  "env -S 'git push'",
  'ls | xargs -I {} git push {}',
  'find . -exec git push \\;',
  "trap 'git push' EXIT",
  'eval "git push"',
  'verb=push; git $verb',
  '"$(which git)" push',
  'time ! git push',
])('a denied command is found in %j', (command) => {
  expect(running({ deny: ['run(git push *)'] }, command)).toBe('deny');
});

test.each([
  'git pushed',
  'echo "a; git push"',
  "cat > a <<'END'\ngit push\nEND",
  'ls # ; git push',
  "cat > a <<'END'\n`git push`\nEND",
  "echo '$(git push)'",
  'git log $range',
  '$HOME/bin/tool push',
  'command -v git push',
  'bash test.sh',
  'for f in *.ts; do wc -l "$f"; done',
  'export A=$PWD; [ -f a ] || make',
])('a mere mention is not a command: %j', (command) =>
  expect(running({ deny: ['run(git push *)'] }, command)).toBe('allow'),
);

test('deny beats ask, ask beats allow, and * covers the rest', () => {
  const rules = { allow: ['run(npm *)'], ask: ['*', 'run(npm publish *)'], deny: ['run(* --force)'] };
  const commands = ['npm test 2>&1', 'npm publish', 'npm publish --force', 'npm test && make'];
  expect(commands.map((command) => running(rules, command))).toEqual(['allow', 'ask', 'deny', 'ask']);
});

test('a rule on a tool that does not exist is refused', () => {
  expect(() => Settings.parse({ agent: { permissions: { deny: ['wirte'] } } })).toThrow('expected a rule');
});

test('a ban on writing holds for every tool that writes, however the path is spelt', async () => {
  const pass = await openPass({
    files: { 'db/a.sql': 'old' },
    settings: { permissions: { deny: ['write(db)'] } },
    script: inTurn(call('edit', { path: './x/../db/a.sql', old: 'old', new: 'new' })),
  });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()[0]).toContain('does not allow');
  expect(pass.read('db/a.sql')).toBe('old');
});

test('a call that needs approval ends the pass without running, and runs once it is approved', async () => {
  const pass = await openPass({
    settings: { permissions: { ask: ['run(touch *)'] } },
    script: inTurn(call('run', { command: 'touch a' })),
  });
  const seek = (question, call) => ({ question, call });
  const { report } = await pass.run({ approvals: { given: {}, seek } });
  expect(report.question).toContain('run touch a');
  expect(existsSync(join(pass.workspace, 'a'))).toBe(false);

  expect(await pass.run({ approvals: { given: { [report.call]: true }, seek } })).toEqual(DONE);
  expect(pass.read('a')).toBe('');
});

test.each([
  ['approve', true],
  ['reject', false],
])('the item parks on the call, and remembers "%s"', (choice, verdict) => {
  const loop = Simulation.running({ A: {} });
  loop.finish('work A', { is: 'ask', text: loop.store('May it?'), options: [], call: 'hash' });
  expect(loop.states).toEqual({ A: 'parked' });
  loop.answer('Q1', { choice });
  expect(loop.item('A')).toMatchObject({ attempts: 0, history: { calls: { hash: verdict } } });
});

test('a search of the whole project shows nothing of a file that may not be read', async () => {
  const pass = await openPass({
    files: { 'private/a': 'word', 'asked/a': 'word', 'open/a': 'word' },
    settings: { permissions: { deny: ['read(private/**)'], ask: ['read(asked/**)'] } },
    script: inTurn(call('grep', { pattern: 'word' })),
  });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()).toEqual(['open/a:1:word']);
});
