import type { Shell } from '../../sandbox/shell.ts';

const LOOKUP_TIMEOUT_MS = 30_000;
/** Words that stand before a program's name. */
const PREFIX = /^(\w+=.*|[!{]|if|then|elif|else|while|until|do|time|exec|env)$/;
/** After one of these, what a name means cannot be told without running the command. */
const CHANGES_NAMES = /\bPATH=|^(\.|source|eval|alias|case|function)\s|\b(activate|install)\b|<<|\w\(\)/;

/** The programs that a command line surely looks for on PATH. */
function programsIn(command: string): string[] {
  const bare = command
    .replace(/\\\n/g, ' ')
    .replace(/\\.|'[^']*'|"(\\.|[^"\\])*"|\$\(+[^()]*\)+|`[^`]*`|\d*>&\S+|&>/g, '$')
    .replace(/(^|\s)#.*/g, '');
  const programs: string[] = [];
  for (const part of bare.split(/[;&|\n]+/).map((text) => text.replace(/^[\s(]+|\s+$/g, ''))) {
    const program = part.split(/[\s)]+/).find((word) => !PREFIX.test(word)) ?? '';
    if (/^\w[\w.+-]*$/.test(program) && !/\bPATH=|\w\(\)/.test(part)) programs.push(program);
    if (CHANGES_NAMES.test(part)) break;
  }
  return programs;
}

/** The programs that `commands` need and the shell cannot find. A path is not looked up: the plan may build it. */
export async function missingPrograms(shell: Shell, commands: string[]): Promise<string[]> {
  const programs = [...new Set(commands.flatMap(programsIn))];
  if (programs.length === 0) return [];
  const script = `for name in ${programs.join(' ')}; do command -v "$name" >/dev/null || echo "missing $name"; done`;
  const { output } = await shell.run(script, { timeoutMs: LOOKUP_TIMEOUT_MS });
  const lines = output.split('\n');
  return programs.filter((program) => lines.includes(`missing ${program}`));
}
