import { atTerminal } from '../../cli/terminal.ts';
import { deliveredLoop } from '../../harness/delivered-loop.ts';
import { expect, test } from '../../harness/index.ts';
import { connect } from '../../mcp/client.ts';

test('the terminal and MCP lead with the same risks, send work back, and accept only what was read', async ({
  project,
}) => {
  const [{ loop, requests }, { call }] = await Promise.all([deliveredLoop(project), connect(project.root)]);
  const tip = project.git('rev-parse', loop.branch);
  const { stdout } = await project.cli('review');
  expect(stdout).toContain(`
Parts of the goal that no item answers
  goal  Translate the manual into French

Existing tests that changed
  P1  test/price.test.js:6  changes "counts cents"
        -6:   assert.equal(cents(1.239), 123);
        +6:   assert.equal(cents(1.239), 124);

Unproven
  P3  The gates do not run src/receipt.js`);
  for (const part of [
    /Gates +test: 2 tests passed, 1 skipped/,
    /Sign-offs used\n {2}P1 .*\n\n/,
    /- take a discount off a price\n +P2 · tested by takes 2 off\n +- print a receipt\n +P3 · no new test/,
    /Agent says +A discount is an amount\./,
    /Check +node --test test\/price\.test\.js: 2 tests passed/,
    /Reviewer +P2 does what it says.*\n +Attempt 1 .*Failing: takes 2 off\n/,
    /Is a discount an amount or a share\?\n +You said: An amount/,
  ])
    expect(stdout).toMatch(part);
  expect(stdout).not.toMatch(/never wrote|nobody wrote|P99|Landed unproven/);
  expect((await project.cli('review', '--item', 'p2')).stdout).toMatch(
    /\$ node --test\n.*takes 2 off.*Attempt 1: red gate.*7 == 3.* 6 \+ {2}return price - off;/s,
  );

  const { risks, accept } = await call('review');
  const shown = stdout.split('\n').filter((row) => risks.shown.some(({ risk }) => risk === row));
  expect([...new Set(risks.shown.map(({ risk }) => risk))]).toEqual(shown);
  expect(stdout).toContain(accept);
  expect((await call('review', { item: 'P1' })).diff).toContain('+  return Math.round');

  // The question stays open while more work lands.
  const asking = atTerminal(project.root, 'accept', 'story');
  await asking.sees('Existing tests that changed', `(3 items, up to ${tip.slice(0, 7)})`);
  const comments = [{ words: 'Say "why"', path: 'src/price.js', lines: [6] }, { words: 'Be brief' }];
  await expect(call('revise', { loop: 'story', item: 'P1', comments })).rejects.toThrow('has lines 1-3');
  expect((await call('revise', { loop: 'story', item: 'P2', comments })).followUp).toBe('revise-1');
  const revised = await project.cli('revise', 'story', 'P3', 'Add a total', '--at', 'src/receipt.js:2');
  expect(revised.stdout).toContain('The follow-up item is revise-2.');
  await loop.untilDelivered();
  const briefOf = (id) => requests.find(({ brief }) => brief.includes(`## Item ${id}`)).brief;
  expect(briefOf('revise-1')).toMatch(/src\/price\.js:6, in commit.*price - off.*Say "why".*Be brief/s);
  expect(briefOf('revise-2')).toMatch(/prices\.join.*Add a total/s);

  asking.type('y');
  await asking.sees(`main is now at ${tip.slice(0, 7)}.`, 'left out');
  expect(await asking.exitCode()).toBe(0);
  const stale = await project.cli('accept', 'story', '--yes', '--tip', 'abcdef0');
  expect([stale.exitCode, stale.stderr]).toEqual([1, expect.stringContaining('review it again')]);
  const accepted = await project.cli(...accept.split(' ').slice(1), '--yes');
  expect(accepted.stdout).toMatch(/already contains.*left out: revise-1, revise-2\./);
  expect(project.git('rev-parse', 'main')).toBe(tip);
  expect((await loop.status()).phase).toBe('delivered');
});
