// The loops of the chaos test. What their agents do depends only on the brief and the workspace, so a loop must end
// on the same tree however often it is interrupted.
import { setTimeout as sleep } from 'node:timers/promises';
import { followLoop } from '../../src/client/monitoring/follow.ts';
import type { Reply, ScriptRequest } from '../../src/demo/scripted-model.ts';
import { asks, more, sleeps, steps } from '../harness/index.ts';
import type { driveLoop } from '../harness/loop.ts';
import type { makeProject } from '../harness/project.ts';

type Project = ReturnType<typeof makeProject>;
export type Loop = ReturnType<typeof driveLoop>;

export const KINDS = ['builtin', 'command', 'confined'] as const;
export type Kind = (typeof KINDS)[number];

/** Item → its dependencies. An item whose id begins with Q asks a question. */
export type Plan = Record<string, string[]>;

const wordsFor = (item: string) => `colour-of-${item}`;

/** Takes two passes, and leaves a process running in each. */
const commandAgent = (item: string) =>
  steps(
    `sh -c 'sleep 600; :' "$BACKSTAGE" > /dev/null 2>&1 &`,
    sleeps(0.4),
    `words=$(grep -o -m 1 ${wordsFor(item)} "$BACKSTAGE/briefs/$part@$RUN")`,
    item.startsWith('Q') ? `if [ -z "$words" ]; then ${asks('Which colour?')}; exit; fi` : '',
    `if [ ! -s ${item}.draft ]; then echo draft > ${item}.draft; ${more()}; exit; fi`,
    `echo "${item} $words" > ${item}.txt`,
  );

/** Its commands append, so one that took effect twice would show in the tree. */
function builtinAgent(item: string, { brief, results }: ScriptRequest): Reply {
  const words = brief.includes(wordsFor(item)) ? wordsFor(item) : '';
  const call = (name: string, given: object) => ({ calls: [{ name, arguments: given }] });
  if (item.startsWith('Q') && !words) return call('ask', { question: 'Which colour?' });
  const append = (line: string) =>
    call('run', { command: `echo ${line} >> ${item}.txt; sleep 0.2 # try ${results.length}` });
  const moves = [
    call('write', { path: `${item}.txt`, content: `${item} ${words}\n` }),
    append('one'),
    append('two'),
  ];
  const taken = results.filter((result) => !result.includes('interrupted')).length;
  return moves[taken] ?? call('stop', { summary: `Wrote ${item}.txt` });
}

const FAULTS: Reply[] = [
  { status: 429, headers: { 'retry-after-ms': '300' }, body: { error: { code: 'rate_limit_exceeded' } } },
  { status: 503, headers: { 'retry-after': '1' }, body: 'Service Unavailable' },
  { status: 200, body: { error: { code: 502, message: 'The upstream failed. Try again in 200ms' } } },
];

/** A command gives up when kills keep the worker down for a minute. It has acknowledged nothing then, so it is retried. */
async function retryUnconfirmed(command: () => Promise<unknown>): Promise<void> {
  await command().catch((error) => {
    if (!error.message.includes('has not confirmed this')) throw error;
    return retryUnconfirmed(command);
  });
}

export type ModelCall = { conversation: string; turn: number; at: number };

/** `random` decides which model calls get a provider error. */
export async function chaosLoops(project: Project, plan: Plan, random: () => number) {
  const calls: ModelCall[] = [];
  const count = { faults: 0, answers: 0 };
  const items = Object.fromEntries(
    Object.entries(plan).map(([id, after]) => [
      id,
      { after, kind: 'change' as const, check: `test -s ${id}.txt`, does: commandAgent(id) },
    ]),
  );

  async function model(request: ScriptRequest): Promise<Reply> {
    const item = /^## Item (\w+):/m.exec(request.brief)?.[1];
    if (!item) return { text: 'Ready.' };
    const fault = random() < 0.06 && FAULTS[count.faults++ % FAULTS.length];
    if (fault) return fault;
    const answered = request.brief.includes(wordsFor(item));
    calls.push({ conversation: `${request.model} ${item} ${answered}`, turn: request.turn, at: Date.now() });
    await sleep(200);
    return builtinAgent(item, request);
  }

  async function start(kind: Kind, name: string): Promise<Loop> {
    project.configure({ sandbox: 'none', parallel: 3, gates: { test: 'sleep 0.2' } });
    if (kind === 'builtin') await project.model(model, { model: name });
    else project.configure({ agent: { kind: 'command', command: project.agentCommand } });
    if (kind === 'confined') project.confine();
    return project.start(items, { name });
  }

  /** Follows the loop as `handoff watch` does, and answers its questions. Returns the acknowledged answers. */
  async function answerUntilDelivered(loop: Loop, signal: AbortSignal): Promise<Record<string, string>> {
    const acknowledged: Record<string, string> = {};
    for await (const status of followLoop(loop.ref, signal)) {
      if (status.restarted)
        throw new Error(`${loop.name} was restarted: ${JSON.stringify(status.restarted)}`);
      if (status.phase === 'delivered') return acknowledged;
      const open = status.questions.filter(({ answer }) => answer === null);
      for (const { id, item, topic, text, signoff } of open) {
        if (signoff) continue;
        if (topic !== 'asked' || !item) throw new Error(`${loop.name} parked ${item}: ${text}`);
        if (id in acknowledged) throw new Error(`${loop.name} lost the answer to ${id}.`);
        await retryUnconfirmed(() => loop.answer(id, wordsFor(item)));
        acknowledged[id] = wordsFor(item);
        count.answers++;
      }
      const { waiting } = status;
      // After a full disk, a failed record shows as a wait until its next try.
      const endsByItself = waiting?.until !== null || /record its progress.*ENOSPC/.test(waiting.detail);
      if (waiting && !endsByItself && open.length === 0)
        throw new Error(`${loop.name} is stuck: ${waiting.detail}`);
    }
    throw new Error(`${loop.name} was not delivered: ${JSON.stringify(await loop.states())}`);
  }

  return { start, answerUntilDelivered, calls, count };
}
