import { UserError } from '../errors.ts';
import type { Environment } from '../home/loop-files.ts';

/** All but the first would put colours or a trace into what gh prints. */
const PLAIN = {
  GH_PROMPT_DISABLED: '1',
  ...{ GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined, GH_DEBUG: undefined, DEBUG: undefined },
};
const TIMEOUT_MS = 10 * 60_000;

/** Where gh runs. With no `login` it has this process's variables. */
export type Caller = { cwd: string; login?: Environment | undefined; signal?: AbortSignal };

/** Resolves whatever the exit code. */
export async function runGh({ cwd, login, signal }: Caller, args: string[], input = '') {
  // Loaded late, since most commands that could call gh do not.
  const { execa } = await import('execa');
  const result = await execa('gh', args, {
    ...{ cwd, input, env: { ...login, ...PLAIN }, extendEnv: !login },
    ...{ cancelSignal: signal, timeout: TIMEOUT_MS, stripFinalNewline: false, reject: false },
  });
  const advice = 'Install it from https://cli.github.com, and run "gh auth login".';
  if (result.code === 'ENOENT') throw new UserError(`That needs the GitHub CLI. ${advice}`);
  return result;
}

/** Runs the GitHub CLI with the owner's login, and returns its stdout. */
export async function gh(caller: Caller, args: string[], input = ''): Promise<string> {
  const { failed, stdout, stderr } = await runGh(caller, args, input);
  if (failed) throw new UserError(`"gh ${args.slice(0, 2).join(' ')}" failed:\n${stderr.trim()}`);
  return stdout.trim();
}
