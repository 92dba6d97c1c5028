import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { askPart } from '../agents/roles/ask.ts';
import { readTranscript } from '../agents/transcript.ts';
import { loopPaths } from '../home/paths.ts';
import { readSnapshot } from '../home/snapshot.ts';
import type { Activities } from '../loop/activities.ts';
import type { Replied } from '../loop/outcomes.ts';
import type { Status } from '../loop/status.ts';
import { activity } from './shared/activity.ts';
import { consult, runPass, whyNot } from './shared/pass.ts';
import { readBackground, readPlan } from './shared/reading.ts';
import { cleaned, storeText } from './shared/storing.ts';

const MOST_TRANSCRIPTS = 3;
const LONGEST_TRANSCRIPT = 12_000;

export const ask: Activities['ask'] = activity((order) =>
  runPass(order, { role: 'ask' }, async (pass): Promise<Replied> => {
    const status = (await readSnapshot(order.loop))?.status;
    if (!status) return { is: 'failed', why: 'The loop has no status yet.' };
    const part = askPart(await readBackground(pass), {
      words: order.words,
      items: await readPlan(pass.repo, order.items),
      status,
      transcripts: await lastTranscripts(status, order.words),
    });
    const ending = await consult(pass, { commit: order.tip }, () => part);
    return ending.is === 'reported'
      ? { is: 'replied', text: await storeText(pass, ending.report) }
      : { is: 'failed', why: cleaned(pass, whyNot(ending)) };
  }),
);

async function lastTranscripts({ id, items }: Status, words: string) {
  const said = new Set(words.toLowerCase().match(/[a-z0-9]+([._-][a-z0-9]+)*/g));
  const named = items.filter((item) => said.has(item.id.toLowerCase())).slice(0, MOST_TRANSCRIPTS);
  const { passes } = loopPaths(id);
  const folders = (await readdir(passes)).sort();
  return Promise.all(
    named.map(async ({ id: item }) => {
      const folder = folders.findLast((name) => name.replace(/^\d+-work-/, '') === item);
      const lines = folder ? await readTranscript(join(passes, folder)) : [];
      const text = lines.map((line) => `${line.who}: ${line.text}`).join('\n');
      return { item, text: text.slice(-LONGEST_TRANSCRIPT) };
    }),
  );
}
