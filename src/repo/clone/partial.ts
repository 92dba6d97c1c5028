// A partial clone fetches objects when it first needs them. The engine's repository cannot, so it is given them in time.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../errors.ts';
import { asUserError, gitConfig } from '../checkout/checkout.ts';
import { FETCH_ONLY, ownerGit } from '../git/run.ts';

export function isPartialClone(gitDir: string): boolean {
  const packs = join(gitDir, 'objects', 'pack');
  return existsSync(packs) && readdirSync(packs).some((name) => name.endsWith('.promisor'));
}

const TIMEOUT_MS = 30 * 60_000;

/** Has a partial clone fetch what it lacks of the objects that `git rev-list` finds for `revisions`. */
export async function fetchMissing(gitDir: string, revisions: string[]): Promise<void> {
  if (!isPartialClone(gitDir)) return;
  const listing = ['rev-list', '--objects', '--no-object-names', '--missing=print', ...revisions];
  const options = { env: { GIT_TERMINAL_PROMPT: '0' }, timeoutMs: TIMEOUT_MS };
  const failed = asUserError(`fetch the files that the partial clone ${gitDir} lacks`);
  // A fetched tree can name more objects that are missing.
  for (let before = ''; ; ) {
    const { text } = await ownerGit(gitDir, listing, options).catch(failed);
    const input = text.match(/(?<=^\?)\w+$/gm)?.join('\n');
    if (!input) return;
    if (input === before) throw new UserError(`${gitDir} lacks objects that its remote does not send.`);
    before = input;
    const fetch = [
      '-c',
      'fetch.negotiationAlgorithm=noop',
      'fetch',
      ...FETCH_ONLY,
      '--filter=blob:none',
      '--stdin',
    ];
    await ownerGit(gitDir, [...fetch, '--', await promisorOf(gitDir)], { ...options, input }).catch(failed);
  }
}

async function promisorOf(gitDir: string): Promise<string> {
  const asked = ['config', '--name-only', '--get-regexp', '^remote\\..*\\.promisor$', 'true'];
  const named = /^remote\.(.+)\.promisor$/m.exec((await ownerGit(gitDir, asked, { okCodes: [1] })).text)?.[1];
  return named ?? ((await gitConfig(gitDir, 'extensions.partialClone')) || 'origin');
}
