// The checks that have failed on a commit: check runs, as of GitHub Actions, and the older commit statuses.
import { z } from 'zod';
import { paragraphs } from '../text.ts';
import { type GitHub, get, getAll, getBody, Refused } from './api.ts';

const Text = z.string().nullish();
const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: Text,
  app: z.object({ slug: Text }).nullable(),
  output: z.object({ title: Text, summary: Text, text: Text, annotations_count: z.number() }),
});
const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform((page) => page.check_runs);
const Status = z.object({ context: z.string(), state: z.string(), description: Text });
const Statuses = z.object({ statuses: z.array(Status) }).transform((page) => page.statuses);
const Annotations = z.array(z.object({ path: z.string(), start_line: z.number(), message: Text }));

/** `readLog` costs requests, so it is called only for a check that is to be repaired. */
export type RedCheck = { name: string; readLog(): Promise<string> };

export async function redChecks(github: GitHub, commit: string): Promise<RedCheck[]> {
  const runs = await getAll(github, `commits/${commit}/check-runs`, CheckRuns);
  const statuses = await getAll(github, `commits/${commit}/status`, Statuses);
  return [
    ...runs
      .filter(({ conclusion }) => conclusion === 'failure' || conclusion === 'timed_out')
      .map((run) => ({ name: run.name, readLog: () => logOf(github, run) })),
    ...statuses
      .filter(({ state }) => state === 'failure' || state === 'error')
      .map(({ context, description }) => ({ name: context, readLog: async () => description ?? '' })),
  ];
}

/** Another app keeps its log to itself, and a log of Actions expires. The check's own report then stands in. */
async function logOf(github: GitHub, { id, app, output }: z.infer<typeof CheckRun>): Promise<string> {
  const unlessRefused = (error: unknown) => (error instanceof Refused ? null : Promise.reject(error));
  // A job has the id of its check run.
  const log =
    app?.slug === 'github-actions' && (await getBody(github, `actions/jobs/${id}/logs`).catch(unlessRefused));
  if (log) return upToLastError(log.replace(/^\ufeff?\d{4}-\S+Z /gm, ''));
  const notes =
    output.annotations_count > 0 ? await get(github, `check-runs/${id}/annotations`, Annotations) : [];
  const lines = notes.map(({ path, start_line: line, message }) => `${path}:${line}: ${message ?? ''}`);
  return paragraphs(output.title, output.summary, output.text, lines.join('\n'));
}

/** What follows is the runner's cleaning up. */
const upToLastError = (log: string): string => /^[\s\S]*##\[error\].*/.exec(log)?.[0] ?? log;
