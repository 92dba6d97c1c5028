import { describe, expect } from 'vitest';
import { test } from './machine.ts';

const MB = 2 ** 20;
const node = (script) => `node -e '${script}'`;
const FOR_EVER = 'setInterval(() => {}, 1000)';

describe.each(['auto', 'none'])('with sandbox: %s', (sandbox) => {
  test('memory counts as it is used, over all processes, and not as it is reserved', async ({ machine }) => {
    const shell = await machine.shell({ sandbox, limits: { memory: 150 * MB } });
    const reserves = node(
      'globalThis.kept = new WebAssembly.Memory({ initial: 16384 }); setTimeout(() => {}, 400)',
    );
    expect(await shell.run(reserves)).toMatchObject({ end: 'exit', exitCode: 0 });

    const uses = node(`globalThis.kept = Buffer.alloc(90e6, 1); ${FOR_EVER}`);
    const ran = await shell.run(`${uses} & ${uses}`);
    expect(ran).toMatchObject({
      end: 'limit',
      output: expect.stringMatching(/150 MB of memory.*limits.memory/),
    });
    expect(await shell.run('true')).toMatchObject({ end: 'exit', exitCode: 0 });
  });
});

test.for([
  'n=0; while [ $n -lt 1000 ]; do n=$((n+1)); head -c 1000000 /dev/zero > f$n; sleep 0.01; done',
  'exec 3> "$TMPDIR/f"; rm "$TMPDIR/f"; for n in $(seq 1000); do head -c 1000000 /dev/zero >&3; sleep 0.01; done',
])('a command that keeps writing is ended: %s', async (command, { machine, skip }) => {
  skip(command.includes('rm ') && process.platform !== 'linux');
  const shell = await machine.shell({ limits: { disk: 10 * MB } });
  const ran = await shell.run(command);
  expect(ran).toMatchObject({ end: 'limit', output: expect.stringMatching(/10 MB of disk.*limits.disk/) });
});
