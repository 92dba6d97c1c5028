import type { LoopStatus } from '../client/loops.ts';
import { movesByItself } from '../loop/state/phases.ts';
import { billedUsd, tokensIn } from '../loop/state/usage.ts';
import type { Status } from '../loop/status/status.ts';
import { shortId } from './format.ts';
import { openQuestions } from './labels.ts';
import { type Line, line, table } from './lines.ts';
import { bold, cyan, dim } from './text.ts';

export type SuggestedCommand = [command: string, why: string];

export const commandList = (steps: SuggestedCommand[]): Line[] => [
  line(bold('Next')),
  ...table(steps.map(([command, why]) => [cyan(command), dim(why)])),
];

/** Flags that double each spent limit. If the loop stopped just short of its limits, the nearest one is doubled. */
function higherBudget({ limits: { budget }, usage, workedMs }: Status): string {
  const used: [flag: string, share: number][] = [
    [`--usd ${2 * budget.usd}`, billedUsd(usage) / budget.usd],
    [`--tokens ${2 * budget.tokens}`, tokensIn(usage) / budget.tokens],
    [`--passes ${2 * budget.passes}`, usage.passes / budget.passes],
    [`--time ${Math.ceil((2 * Math.max(budget.time, workedMs)) / 60_000)}m`, workedMs / budget.time],
  ];
  const highest = Math.min(1, Math.max(...used.map(([, share]) => share)));
  return used.flatMap(([flag, share]) => (share >= highest ? [flag] : [])).join(' ');
}

function stepsToContinue(status: LoopStatus): SuggestedCommand[] {
  const { name, waiting } = status;
  const resume = `handoff resume ${name}`;
  if (movesByItself(status)) {
    const follow = status.serviceRunning || status.remote ? 'follow it' : 'start the service, and follow it';
    const sooner: SuggestedCommand =
      waiting?.reason === 'schedule'
        ? [`handoff schedule ${name} --clear hours`, 'work at any hour']
        : [resume, 'try again now'];
    return [[`handoff watch ${name}`, follow], ...(waiting ? [sooner] : [])];
  }
  if (waiting?.reason === 'paused') return [[resume, 'continue']];
  if (waiting?.reason === 'budget') return [[`${resume} ${higherBudget(status)}`, 'raise the budget']];
  return waiting && openQuestions(status).length === 0 ? [[resume, 'continue, once that is fixed']] : [];
}

function stepsFor(status: LoopStatus): SuggestedCommand[] {
  const { name, branch, base, phase } = status;
  const from = shortId(base.commit);
  if (status.needsRestore) return [[`handoff restore ${name}`, 'rebuild it from its branches']];
  const remove: SuggestedCommand = [`handoff remove ${name}`, 'delete the loop and its branches'];
  if (phase === 'accepted') return [[`handoff extend ${name} "your words"`, 'plan more work'], remove];
  if (phase === 'stopped') return [[`handoff resume ${name}`, 'reopen it'], remove];
  if (phase === 'delivered' && !movesByItself(status) && openQuestions(status).length === 0) {
    return [
      [`handoff review ${name}`, 'see what was proven, and what was not'],
      [`git log --patch ${from}..${branch}`, 'read the commits'],
      [`handoff accept ${name}`, 'merge them'],
    ];
  }
  const [question] = openQuestions(status);
  if (!question) return stepsToContinue(status);
  const words = question.options.includes('approve') ? '--approve' : '"your words"';
  return [
    ...stepsToContinue(status).filter(([command]) => !command.startsWith('handoff watch')),
    [`handoff watch ${name}`, 'answer at a prompt, and follow it'],
    [`handoff answer ${name} ${question.id} ${words}`, 'or answer from here'],
  ];
}

export const nextSteps = (status: LoopStatus): Line[] => commandList(stepsFor(status));
