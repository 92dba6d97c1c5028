import { readTranscript } from '../agents/journal/transcript.ts';
import { askRole } from '../agents/roles/ask.ts';
import { passesOf, passPath } from '../home/loop-files.ts';
import { readSnapshot } from '../home/snapshot.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Replied } from '../loop/schema/outcomes.ts';
import type { Status } from '../loop/status/status.ts';
import { getText } from '../repo/records/texts.ts';
import { passActivity, runReadOnly, whyNoReport } from './runtime/pass.ts';
import { readBackground, readPlan } from './runtime/read-inputs.ts';
import { storeText } from './runtime/store-results.ts';

const MOST_TRANSCRIPTS = 3;
const LONGEST_TRANSCRIPT = 12_000;

export const ask: Activities['ask'] = passActivity('ask', async (pass, input): Promise<Replied> => {
  const status = (await readSnapshot(input.loop))?.status;
  if (!status) return { is: 'failed', text: await storeText(pass, 'The loop has no status yet.') };
  const words = await getText(pass.repo, input.words);
  const part = askRole(await readBackground(pass), {
    words,
    items: await readPlan(pass.repo, input.items),
    status,
    transcripts: await lastTranscripts(status, words),
  });
  const ending = await runReadOnly(pass, part);
  return ending.is === 'reported'
    ? { is: 'replied', text: await storeText(pass, ending.report) }
    : { is: 'failed', text: await storeText(pass, whyNoReport(ending)) };
});

async function lastTranscripts({ id, items }: Status, words: string) {
  const said = new Set(words.toLowerCase().match(/[a-z0-9]+([._-][a-z0-9]+)*/g));
  const named = items.filter((item) => said.has(item.id.toLowerCase())).slice(0, MOST_TRANSCRIPTS);
  const passes = await passesOf(id);
  return Promise.all(
    named.map(async ({ id: item }) => {
      const last = passes.findLast((pass) => pass.role === 'work' && pass.item === item);
      const lines = last ? await readTranscript(passPath(id, last.folder)) : [];
      const text = lines.map((line) => `${line.who}: ${line.text}`).join('\n');
      return { item, text: text.slice(-LONGEST_TRANSCRIPT) };
    }),
  );
}
