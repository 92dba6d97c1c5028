// A pseudo-terminal, by way of Python, which both Linux and macOS have beside git.
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { eventually } from '../harness/scripted-agent.ts';
import { inProject } from '../harness/service.ts';

const PTY = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

export function atTerminal(cwd: string, ...args: string[]) {
  const command = [process.execPath, inProject('dist/cli/handoff.cjs'), ...args];
  const sized = ['sh', '-c', 'stty cols 100 rows 30; exec "$@"', 'sh', ...command];
  const child = execa('python3', ['-c', PTY, ...sized], { cwd, reject: false, env: { TERM: 'xterm' } });
  onTestFinished(() => void child.kill());
  let output = '';
  let read = 0;
  child.stdout.setEncoding('utf8').on('data', (text) => {
    output += text;
  });
  return {
    type: (keys: string) => void child.stdin.write(keys),
    /** Each text in turn, after whatever was seen last. */
    async sees(...texts: string[]) {
      for (const text of texts) {
        read = await eventually(() => {
          const screen = stripVTControlCharacters(output);
          const at = screen.indexOf(text, read);
          if (at < 0) throw new Error(`"${text}" did not appear in:\n${screen.slice(read)}`);
          return at + text.length;
        });
      }
    },
    exitCode: async () => (await child).exitCode,
  };
}
