import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCommit } from '../../src/repo/commits.ts';
import { rewriteTip } from '../../src/repo/history.ts';
import { fastForward } from '../../src/repo/owner/accept.ts';
import { syncBranch } from '../../src/repo/owner/branches.ts';
import { signCommits } from '../../src/repo/owner/signing.ts';
import { leaveLock, makeCheckout, makeRepository, temporaryFolder, writeFiles } from '../harness/git.ts';

const message = (item) => `Item ${item}\n\nHandoff-Loop: x\nHandoff-Item: ${item}`;

test('a reset is not fast-forwarded away, and items are found after a reorder, a fixup and a drop', async () => {
  const { repo, base, checkout, commit } = await makeRepository();
  const landed = [];
  for (const id of 'ABCDE')
    landed.push({ id, commit: await commit({ [id]: id }, { message: message(id) }), isMerge: false });
  const [seenHead, tip] = [landed[3].commit, landed[4].commit];
  checkout.git('branch', 'handoff/x', base);
  expect(await syncBranch(repo, 'handoff/x', tip, { seenHead })).toMatchObject({ is: 'branch', head: base });
  expect(checkout.git('rev-parse', 'handoff/x')).toBe(base);

  // The owner never saw E.
  const first = await commit({ D: 'D' }, { parent: base, message: message('D') });
  const head = await commit({ A: 'A', B: 'B' }, { message: 'Both' });
  const rewrite = { is: 'branch', head, without: [seenHead] };
  const replayed = await rewriteTip(repo, { name: 'x', tip, base, rewrite, landed });
  expect(replayed.items.map((item) => item.commit)).toEqual([head, head, null, first, replayed.tip]);
  expect((await readCommit(repo, replayed.tip)).parents).toEqual([head]);
});

test('commits are signed once', async () => {
  const { repo, base, checkout, commit } = await makeRepository();
  const tip = await commit({ a: '' });
  expect(await signCommits(repo, tip, [base])).toBe(tip);
  const key = join(temporaryFolder(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ecdsa', '-N', '', '-f', key]);
  for (const setting of [
    ['gpg.format', 'ssh'],
    ['user.signingkey', key],
    ['commit.gpgsign', 'yes'],
  ])
    checkout.git('config', ...setting);
  const signed = await signCommits(repo, tip, [base]);
  const { author, tree } = await readCommit(repo, tip);
  expect(await readCommit(repo, signed)).toMatchObject({ isSigned: true, author, tree, parents: [base] });
  expect(await signCommits(repo, signed, [base])).toBe(signed);
});

function aboutToAccept() {
  const checkout = makeCheckout({ a: 'old', gone: 'old', becomes: 'file', other: 'old' });
  checkout.git('switch', '-qc', 'next');
  const next = checkout.commit({
    a: 'new text',
    gone: null,
    becomes: null,
    'becomes/folder': '',
    'deep/b': 'new text',
  });
  checkout.git('switch', '-q', 'main');
  writeFiles(checkout.root, { other: 'mine' });
  return { ...checkout, next };
}

test.each(['refs/heads/main.lock', 'index.lock'])(
  'an accept that fails on %s is rolled back',
  async (name) => {
    const { root, git, next } = aboutToAccept();
    leaveLock(join(root, '.git', name));
    await expect(fastForward(root, 'main', next)).rejects.toThrow(name);
    expect([git('status', '--short'), existsSync(join(root, 'deep'))]).toEqual([' M other', false]);
    rmSync(join(root, '.git', name));
    await fastForward(root, 'main', next);
    expect([git('rev-parse', 'main'), git('status', '--short')]).toEqual([next, ' M other']);
  },
);

test('a retry finishes an accept that was killed, and spares what the owner has edited since', async () => {
  const { root, base, git, next } = aboutToAccept();
  writeFiles(root, { '.git/HANDOFF_ACCEPT': `${base} ${next}`, gone: null, a: 'new t', 'deep/b': 'edited' });
  await expect(fastForward(root, 'main', next)).rejects.toThrow('uncommitted work in deep/b.');
  expect(readFileSync(join(root, 'deep/b'), 'utf8')).toBe('edited');
  writeFiles(root, { deep: null });
  await fastForward(root, 'main', next);
  expect([git('rev-parse', 'main'), git('status', '--short')]).toEqual([next, ' M other']);
});
