// A pool's loop recurs on a worker, which has no checkout: it starts the new loop from its mirror of the first.

import { cp, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import type { Settings } from '../loop/schema/settings.ts';
import { nameIn } from '../loop/state/names.ts';
import { isOver } from '../loop/state/phases.ts';
import { copyObjects, SUBMODULE_TREES } from '../repo/copy.ts';
import { putText } from '../repo/records/texts.ts';
import { buildRepository } from '../repo/repository.ts';
import { nullIfGone } from '../service/connection.ts';
import { fetchBranch, loopsOn, type Mirror } from './transport.ts';

/** Implements `LoopStorage.recurrences`. */
export function recurrencesOnRemote(client: Client, source: Mirror, prefix: string) {
  const recurrences = async () => (await loopsOn(source, `${prefix}????-??-??*`)).map(({ id }) => id);
  return {
    async unfinished() {
      for (const id of await recurrences()) {
        const workflow = await client.workflow.getHandle(id).describe().catch(nullIfGone);
        const phase = `${workflow?.searchAttributes.HandoffPhase?.[0]}`;
        if (workflow?.status.name === 'RUNNING' && !isOver({ phase })) return nameIn(id);
      }
      return undefined;
    },
    headOf: (branch: string) => fetchBranch(source, branch),
    async claimName(stem: string) {
      const taken = (await recurrences()).map(nameIn);
      let name = stem;
      for (let number = 2; taken.includes(name); number++) name = `${stem}-${number}`;
      return { name, [Symbol.dispose]() {} };
    },
    async create(id: string, commit: string, settings: Settings) {
      const repo = await buildRepository(id, source, async (draft) => {
        const records = join(source.gitDir, SUBMODULE_TREES);
        const names = await readdir(records).catch(() => []);
        const submodules = await Promise.all(names.map((name) => readFile(join(records, name), 'utf8')));
        const siblings = (settings.pins ?? []).map(({ tree }) => tree);
        await copyObjects(draft, source.gitDir, [commit, ...submodules, ...siblings]);
        if (names.length > 0) await cp(records, join(draft.gitDir, SUBMODULE_TREES), { recursive: true });
        await cp(join(source.gitDir, 'info', 'exclude'), join(draft.gitDir, 'info', 'exclude'));
      });
      return { repo, stored: await putText(repo, settings) };
    },
  };
}
