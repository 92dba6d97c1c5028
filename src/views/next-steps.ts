// The commands that a view suggests under "Next".
import type { LoopStatus } from '../client/loops.ts';
import { movesByItself, wasDelivered } from '../loop/state/phases.ts';
import type { Status } from '../loop/status/status.ts';
import { shortId } from '../text.ts';
import { higherBudget } from './budget.ts';
import { questionsToAsk } from './labels.ts';
import { type Line, line, table } from './lines.ts';
import { bold, cyan, dim } from './text.ts';

export type SuggestedCommand = [command: string, why: string];

export const commandList = (steps: SuggestedCommand[]): Line[] => [
  line(bold('Next')),
  ...table(steps.map(([command, why]) => [cyan(command), dim(why)])),
];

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
  if (waiting?.reason === 'budget') {
    const flags = higherBudget(status).map(([key, limit]) => `--${key} ${limit}`);
    return [[`${resume} ${flags.join(' ')}`, 'raise the budget']];
  }
  return waiting && questionsToAsk(status).length === 0 ? [[resume, 'continue, once that is fixed']] : [];
}

function stepsWhileFollowing({ name, pullRequest, serviceRunning }: LoopStatus): SuggestedCommand[] {
  const first: SuggestedCommand = pullRequest?.isFollowed
    ? serviceRunning
      ? [`handoff review ${name}`, 'see what has been done for the pull request']
      : ['handoff service start', 'follow the pull request again']
    : [`handoff resume ${name}`, 'follow the pull request again'];
  return [first, [`handoff stop ${name}`, 'stop following it']];
}

function stepsFor(status: LoopStatus): SuggestedCommand[] {
  const { name, branch, base, phase } = status;
  if (status.needsRestore) return [[`handoff restore ${name}`, 'rebuild it from its branches']];
  const remove: SuggestedCommand = [`handoff remove ${name}`, 'delete the loop and its branches'];
  if (phase === 'accepted') return [[`handoff extend ${name} "your words"`, 'plan more work'], remove];
  if (phase === 'stopped') return [[`handoff resume ${name}`, 'reopen it'], remove];
  const [question] = questionsToAsk(status);
  if (phase === 'delivered' && !movesByItself(status) && !question) {
    if (status.pullRequest?.state === 'open') return stepsWhileFollowing(status);
    return [
      [`handoff review ${name}`, 'see what was proven, and what was not'],
      [`git log --patch ${shortId(base.commit)}..${branch}`, 'read the commits'],
      [`handoff accept ${name}`, 'merge them'],
    ];
  }
  if (!question) return stepsToContinue(status);
  const sendBack: SuggestedCommand = [
    `handoff answer ${name} ${question.id} "what should change"`,
    'or send the plan back',
  ];
  const words = question.options.includes('approve') ? '--approve' : '"your words"';
  return [
    ...stepsToContinue(status).filter(([command]) => !command.startsWith('handoff watch')),
    [`handoff watch ${name}`, 'answer at a prompt, and follow it'],
    [`handoff answer ${name} ${question.id} ${words}`, 'or answer from here'],
    ...(question.topic === 'start' && status.discovered ? [sendBack] : []),
  ];
}

export const acceptCommand = (status: Status, flags = `--tip ${shortId(status.tip)}`): string =>
  `handoff accept ${status.name}${wasDelivered(status) ? '' : ' --partial'} ${flags}`;

export function nextSteps(status: LoopStatus): Line[] {
  const again: SuggestedCommand = [
    acceptCommand(status, '--pr --follow'),
    'push, and follow the pull request again',
  ];
  return commandList([...(status.pullRequest?.trouble ? [again] : []), ...stepsFor(status)]);
}
