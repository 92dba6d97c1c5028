// The home is on a small disk of its own, which fills up. Mounting it needs root on Linux.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { chaosLoops, KINDS } from '../../chaos/loops.ts';
import { seededRandom } from '../../chaos/random.ts';
import { eventually, expect, test } from '../../harness/index.ts';

const PLAN = { A: [], B: [], C: ['A'], D: ['A', 'B'], E: ['C'], F: ['D'] };

test.for([0, 1500])(
  'a disk that is full %i ms into the work costs no attempt and no work',
  async (ms, { project, skip }) => {
    const service = project.ownService();
    mkdirSync(service.home);
    const mounted = await execa('mount', ['-t', 'tmpfs', '-o', 'size=96m', 'tmpfs', service.home], {
      reject: false,
    });
    skip(mounted.failed, `No tmpfs can be mounted here: ${mounted.stderr}`);
    onTestFinished(() => execa('umount', ['--lazy', service.home]).then(() => {}));

    const workload = await chaosLoops(project, PLAN, seededRandom('disk'));
    const loops = [];
    for (const kind of KINDS) loops.push(await workload.start(kind, kind));
    await loops[0].until(({ phase }) => phase === 'running');
    await sleep(ms);

    // Refill it repeatedly, because the loops free a little space as they clean up.
    const filler = join(service.home, 'filler');
    for (let times = 0; times < 60; times++) {
      const { stderr } = await execa('sh', ['-c', 'cat /dev/zero >> "$0"', filler], { reject: false });
      expect(stderr).toContain('No space left');
      await sleep(250);
    }
    rmSync(filler);

    for (const loop of loops) {
      await workload.answerUntilDelivered(loop, AbortSignal.timeout(120_000));
      await eventually(() => expect(loop.landed().sort()).toEqual(Object.keys(PLAN)));
      expect((await loop.status()).items.filter(({ attempts }) => attempts > 0)).toEqual([]);
      for (const id of Object.keys(PLAN))
        expect(loop.file(`${id}.txt`)).toBe(loop.name === 'builtin' ? `${id} \none\ntwo` : id);
    }
  },
);
