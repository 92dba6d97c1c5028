// The passes that change no file: reflect, split, audit, steer and ask.
import { readTranscript } from '../agents/journal/transcript.ts';
import { askRole } from '../agents/roles/ask.ts';
import { reflectRole, splitRole } from '../agents/roles/failed-item.ts';
import { auditRole, steerRole } from '../agents/roles/plan-changes.ts';
import { passesOf, passPath } from '../home/loop-files.ts';
import { readSnapshot } from '../home/snapshot.ts';
import { NO_CHANGE } from '../loop/items/plan-changes.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Status } from '../loop/status/status.ts';
import { runReadOnly, whyNoReport } from '../passes/conversation.ts';
import { getText, putText, storeItems } from '../repo/records/texts.ts';
import { sanitize } from '../verify/workbench/sanitize.ts';
import { passActivity } from './runtime/pass.ts';
import { readBackground, readFailed, readPlan } from './runtime/read-inputs.ts';
import { storeText } from './runtime/store-results.ts';
import { readablePatch } from './work/surroundings.ts';

export const reflect: Activities['reflect'] = passActivity('reflect', async (pass, input) => {
  const part = reflectRole(await readBackground(pass), await readFailed(pass.repo, input.item));
  const ending = await runReadOnly(pass, part);
  const said = ending.is === 'reported' ? '' : sanitize(pass, ending.said, 1200);
  return said ? { is: 'reflected', reflection: await putText(pass.repo, said) } : { is: 'silent' };
});

export const split: Activities['split'] = passActivity('split', async (pass, input) => {
  const part = splitRole(await readBackground(pass), await readFailed(pass.repo, input.item));
  const ending = await runReadOnly(pass, part);
  if (ending.is !== 'reported') return { is: 'silent' };

  const idOf = (index: number) => `${input.item.id.slice(0, 60).replace(/[._-]$/, '')}.${index + 1}`;
  const parts = ending.report.map((spec, at) => ({ ...spec, id: idOf(at), after: at ? [idOf(at - 1)] : [] }));
  return { is: 'split', parts: await storeItems(pass.repo, parts) };
});

const MOST_CLAUSES = 100;

export const audit: Activities['audit'] = passActivity('audit', async (pass, input) => {
  const { repo } = pass;
  const patch = await readablePatch(pass, input.base, input.tip);
  const part = auditRole(await readBackground(pass), await readPlan(repo, input.items), input.base, patch);
  const ending = await runReadOnly(pass, part);
  if (ending.is !== 'reported') {
    const gaps = await putText(repo, [`The branch was not audited against the goal. ${whyNoReport(ending)}`]);
    return { is: 'audited', items: [], gaps };
  }
  const found = ending.report.items.map((spec, at) => ({ ...spec, id: input.freeIds[at] ?? '', after: [] }));
  const items = await storeItems(repo, found);
  const gaps = found.map((gap) => sanitize(pass, [gap.title, gap.details].filter(Boolean).join(': '), 1000));
  const names = (given: string[]) => given.slice(0, MOST_CLAUSES).map((name) => sanitize(pass, name, 300));
  const clauses = ending.report.clauses.slice(0, MOST_CLAUSES).map((clause) => ({
    quote: sanitize(pass, clause.quote),
    items: names(clause.items),
    tests: names(clause.tests),
  }));
  return {
    is: 'audited',
    items,
    gaps: gaps.length > 0 ? await putText(repo, gaps) : null,
    clauses: clauses.length > 0 ? await putText(repo, clauses) : undefined,
  };
});

export const steer: Activities['steer'] = passActivity('steer', async (pass, input) => {
  const items = await readPlan(pass.repo, input.items);
  const words = await getText(pass.repo, input.words);
  const part = steerRole(await readBackground(pass), { words, graph: input.graph, items });
  const ending = await runReadOnly(pass, part);
  if (ending.is !== 'reported') {
    const summary = await storeText(pass, `The model proposed no change of plan. ${whyNoReport(ending)}`);
    return { is: 'proposed', change: NO_CHANGE, summary };
  }
  const { summary, add, edit, drop, first } = ending.report;
  // An edit keeps the item's permissions and gates, which a model cannot state. It also keeps a command that the model
  // left out, since the owner would not see that it was lost.
  const edited = edit.map((spec) => {
    const old = items.find((item) => item.spec.id === spec.id)?.spec;
    const { check = old?.check, sameOutput = old?.sameOutput } = spec;
    return { ...old, ...spec, check, sameOutput };
  });
  const stored = { add: await storeItems(pass.repo, add), edit: await storeItems(pass.repo, edited) };
  const sources = input.items.filter(({ id }) => edit.some((spec) => spec.id === id));
  const editedFrom = Object.fromEntries(sources.map(({ id, spec }) => [id, spec]));
  const change = { ...NO_CHANGE, ...stored, editedFrom, drop, first };
  return { is: 'proposed', change, summary: await storeText(pass, summary) };
});

const MOST_TRANSCRIPTS = 3;
const LONGEST_TRANSCRIPT = 12_000;

export const ask: Activities['ask'] = passActivity('ask', async (pass, input) => {
  const status = (await readSnapshot(input.loop))?.status;
  if (!status) return { is: 'failed', text: await storeText(pass, 'The loop has no status yet.') };
  const words = await getText(pass.repo, input.words);
  const [items, transcripts] = [await readPlan(pass.repo, input.items), await lastTranscripts(status, words)];
  const part = askRole(await readBackground(pass), { words, items, status, transcripts });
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
