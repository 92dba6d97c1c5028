import { setTimeout as sleep } from 'node:timers/promises';
import { commitsOn } from '../../client/example.ts';
import { startLoop } from '../../client/lifecycle/start.ts';
import type { LoopStatus } from '../../client/loops.ts';
import { openDemoEnvironment } from '../../demo/environment.ts';
import { demoScript, GOAL } from '../../demo/script.ts';
import type { Script } from '../../demo/scripted-model.ts';
import { BLANK, block, hanging, type Line, line, sections, titled } from '../../views/lines.ts';
import { commandList } from '../../views/next-steps.ts';
import { costText, headline, notices } from '../../views/status.ts';
import { bold, cyan, dim, yellow } from '../../views/text.ts';
import { follow } from '../follow/follow.ts';
import { catchInterrupts, EXIT, exitCodeOf, inTerminal, print, showProgress } from '../terminal/output.ts';
import { type Answerer, askOwner, replyWith } from '../terminal/prompts.ts';

/** The delay of each model reply, so that the demo is slow enough to watch. */
const TURN_MS = 450;

const answerByScript: Answerer = async ({ options, recommended }) => {
  const choice = recommended ?? options[0] ?? 'approve';
  print([line(dim('  Scripted answer: '), choice), BLANK]);
  return replyWith(choice);
};

const SCRIPTED = ' its replies are fixed. The agent, git, the gates and Temporal are real.';
const UNATTENDED = "There is no terminal, so the owner's answers are scripted too.";

function introView(sandboxError: string | null): Line[] {
  const warning = `No sandbox can start here, so the demo runs without one.\n${sandboxError}`;
  return [
    line(bold('A whole loop, on a copy of a small project.')),
    line(yellow('The model is scripted:'), SCRIPTED),
    ...(inTerminal() ? [] : [line(UNATTENDED)]),
    ...(sandboxError ? block(warning, '', yellow) : []),
    BLANK,
    hanging([bold('Goal  ')], GOAL),
  ];
}

async function resultView(status: LoopStatus, project: string): Promise<Line[]> {
  const { base, branch } = status;
  const commits = await commitsOn(project, base.commit, branch);
  const look = `git -C ${JSON.stringify(project)} log --patch HEAD..${branch}`;
  const cost = line(dim(`${costText(status)}, all of it scripted`));
  const log = commits.length > 0 ? [...block(commits.join('\n')), hanging(['  ', cyan(look)])] : [];
  return sections([headline(status), cost, ...notices(status, Date.now())], titled(`On ${branch}`, log));
}

const REAL_MODEL = sections(
  [line(bold('To use a real model'), ', install Handoff as its README says, and go to your repository.')],
  commandList([
    ['export OPENAI_API_KEY=...', 'or ANTHROPIC_API_KEY, or GEMINI_API_KEY'],
    ['handoff doctor', 'check the set-up'],
    ['handoff start', 'describe the work'],
  ]),
);

export async function demo() {
  // After Ctrl-C the demo still prints its closing text and cleans up.
  using interrupt = catchInterrupts();
  const pace = inTerminal() ? TURN_MS : 0;
  const script: Script = (request) => sleep(pace, demoScript(request));
  await using environment = await openDemoEnvironment(script, showProgress);
  print([...introView(environment.sandboxError), BLANK]);

  const { project } = environment;
  const work = { goal: GOAL, name: 'durations', takeDefaults: false };
  const loop = await startLoop({ ...work, cwd: project, onProgress: showProgress });
  const options = { answerer: inTerminal() ? askOwner : answerByScript, onLeaving: 'ends the demo' };
  const status = await follow(loop, { ...options, isNew: true, signal: interrupt.signal });
  process.exitCode = status ? exitCodeOf(status) : EXIT.detached;
  const endedEarly = line('The demo ends here. A real loop would wait for you, or continue on its own.');
  const early = process.exitCode === EXIT.delivered ? [] : [endedEarly];
  print([BLANK, ...sections(status ? await resultView(status, project) : [], early, REAL_MODEL)]);
}
