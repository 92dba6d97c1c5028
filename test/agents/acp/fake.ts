import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tempFolder } from '../pass.ts';

const AGENT = fileURLToPath(new URL('fake-agent.mjs', import.meta.url));

export const STOP = { tool: ['stop', { summary: 'done' }] };

/** The fake agent as an installed program called `name`. Each argument of `script` is the steps of one turn. */
export function installFake(name = 'agent') {
  const folder = tempFolder();
  const [program, file] = [join(folder, 'bin', name), join(folder, 'script.json')];
  mkdirSync(dirname(program));
  writeFileSync(program, `#!/bin/sh\nFAKE_SCRIPT=${file} exec ${process.execPath} ${AGENT}\n`, {
    mode: 0o755,
  });
  return {
    program,
    PATH: `${dirname(program)}:/usr/bin:/bin`,
    /** What a sandbox must show for it to run. */
    paths: [folder, `${AGENT}:ro`],
    script: (...turns) => writeFileSync(file, JSON.stringify(turns)),
    log: () => (existsSync(`${file}.log`) ? readFileSync(`${file}.log`, 'utf8').trim().split('\n') : []),
  };
}
