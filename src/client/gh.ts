import { UserError } from '../errors.ts';

/** Either of the last two would put colours into what gh prints. */
const PLAIN = { GH_PROMPT_DISABLED: '1', GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined };

/** Runs the GitHub CLI with the owner's login, and returns its stdout. */
export async function gh(cwd: string, args: string[], input = ''): Promise<string> {
  // Loaded late, since most commands that could call gh do not.
  const { execa } = await import('execa');
  const result = await execa('gh', args, { cwd, input, env: PLAIN, reject: false });
  const advice = 'Install it from https://cli.github.com, and run "gh auth login".';
  if (result.code === 'ENOENT') throw new UserError(`That needs the GitHub CLI. ${advice}`);
  if (result.failed) throw new UserError(`"gh ${args.slice(0, 2).join(' ')}" failed:\n${result.stderr}`);
  return result.stdout;
}
