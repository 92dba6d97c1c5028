// Finds the hooks that git would run if the owner made a commit.
import { join, resolve } from 'node:path';
import { isProgram } from '../../home/tools.ts';
import { nulFields, ownerGit } from '../git/run.ts';
import { gitVersion, sharedGitDir } from './checkout.ts';

export const COMMIT_EVENTS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'] as const;
export type CommitEvent = (typeof COMMIT_EVENTS)[number];

/** A file in the hooks folder, or a command that git's settings name. */
export type Hook = { name: CommitEvent; path: string } | { name: CommitEvent; command: string };

/** In git's order. `isStandIn`: `root` is a pool worker's copy, on which the worker's own git and settings have no say. */
export async function commitHooks(root: string, isStandIn = false): Promise<Hook[]> {
  const read = async (...query: string[]) => {
    const args = ['config', '-z', '--show-scope', ...(isStandIn ? ['--local'] : []), ...query];
    const fields = nulFields((await ownerGit(root, args, { okCodes: [1] })).text);
    // The command line has the overrides with which `ownerGit` turns hooks off.
    return fields.filter((_, at) => at % 2 === 1 && fields[at - 1] !== 'command');
  };
  const [paths, entries] = await Promise.all([
    read('--type=path', '--get-all', 'core.hooksPath'),
    read('--get-regexp', '^hook\\.'),
  ]);
  const folder = resolve(root, paths.at(-1) ?? join(await sharedGitDir(root), 'hooks'));
  const settings = entries.length > 0 && (isStandIn || (await readsHookSettings())) ? entries : [];
  const last = (key: string) =>
    settings.findLast((entry) => entry.startsWith(`hook.${key}\n`))?.slice(`hook.${key}\n`.length);
  const isEnabled = (name: string) => !/^(false|no|off|0|)$/i.test(last(`${name}.enabled`) ?? 'true');

  return COMMIT_EVENTS.filter(isEnabled).flatMap((name) => {
    const named = new Set<string>();
    for (const entry of settings) {
      const [, hook = '', event] = /^hook\.(.+)\.event\n(.*)$/.exec(entry) ?? [];
      // An empty event resets the hook's list, and a repeated one moves the hook to the end.
      if (event === '' || event === name) named.delete(hook);
      if (event === name) named.add(hook);
    }
    const commands = [...named].filter(isEnabled).flatMap((hook) => last(`${hook}.command`) ?? []);
    const path = join(folder, name);
    return [...commands.map((command) => ({ name, command })), ...(isProgram(path) ? [{ name, path }] : [])];
  });
}

async function readsHookSettings(): Promise<boolean> {
  return (await gitVersion()).localeCompare('2.54', 'en', { numeric: true }) >= 0;
}
