import { changeItems, type ItemFields, untilTried } from '../../client/control/items.ts';
import { answerQuestion, pauseLoop, resumeLoop, stopLoop } from '../../client/control/owner.ts';
import { steerLoop } from '../../client/control/steer.ts';
import { parseBudget, type TypedBudget } from '../../client/input/budget.ts';
import { removeLoop } from '../../client/lifecycle/remove.ts';
import { findLoop, itemNamed, type LoopRef, type LoopStatus, loopStatus } from '../../client/loops.ts';
import { UserError } from '../../errors.ts';
import { Kind, Size } from '../../loop/schema/plan.ts';
import { branchOf, docsBranchOf } from '../../loop/state/names.ts';
import { loweredText } from '../../views/budget.ts';
import { echoOf } from '../../views/labels.ts';
import { BLANK, block, line } from '../../views/lines.ts';
import { questionInFull } from '../../views/question.ts';
import { inputsText } from '../../views/round/words.ts';
import { EXIT, inTerminal, print, printOutcome, showProgress } from '../terminal/output.ts';
import { askAboutOrphans, askNow, askYesNo } from '../terminal/prompts.ts';
import { oneOf, parseList } from './flags.ts';

type AnswerFlags = { option?: string; approve?: true; reject?: true; only?: string[]; always?: true };

export async function answer(name: string, question: string, words: string | undefined, flags: AnswerFlags) {
  const choice = flags.option ?? (flags.approve ? 'approve' : flags.reject ? 'reject' : null);
  if (!words?.trim() && choice === null && !flags.only)
    throw new UserError(`Give words, or one of --option, --approve and --reject, to answer ${question}.`);
  const reply = { question, words, choice, only: flags.only, always: flags.always };
  const status = await answerQuestion(await findLoop(process.cwd(), name), reply);
  const { effect, isOpen, next } = echoOf(status, question);
  const lead = `${question.toUpperCase()}${isOpen ? ' is still open.' : ':'}`;
  printOutcome(`${lead} ${effect}`, status, next ? questionInFull(next) : []);
  if (isOpen) process.exitCode = EXIT.needsOwner;
}

export async function steer(name: string, words: string, { yes }: { yes?: true }) {
  const loop = await findLoop(process.cwd(), name);
  const question = await steerLoop(loop, words, { onProgress: showProgress });
  if (!question) return printOutcome('Your words are kept.', await loopStatus(loop));
  if (yes) {
    print([...block(question.text, ''), BLANK]);
    await answerQuestion(loop, { question: question.id, choice: 'approve' });
  }
  const choice = yes ? 'approve' : await askNow(loop, question);
  if (choice === 'approve') return printOutcome('Applied.', await askAboutOrphans(loop));
  if (choice !== null) return print([line('Nothing was changed.')]);
  print([line(`Nothing changes until you answer ${question.id}.`)]);
  process.exitCode = EXIT.needsOwner;
}

export async function pause(name: string) {
  const status = await pauseLoop(await findLoop(process.cwd(), name));
  const paused = status.waiting?.reason === 'paused';
  printOutcome(paused ? 'Its work so far is kept.' : 'There is nothing to pause.', status);
}

export async function resume(name: string, flags: TypedBudget) {
  const budget = parseBudget(flags, (key) => `--${key}`);
  const loop = await findLoop(process.cwd(), name);
  const lowered = loweredText(await loopStatus(loop), budget);
  const status = await resumeLoop(loop, { budget, onProgress: showProgress });
  printOutcome(lowered ? `Resumed. ${lowered}` : 'Resumed.', status);
}

export async function stop(name: string) {
  const status = await stopLoop(await findLoop(process.cwd(), name));
  printOutcome(`Stopped. What has landed stays on ${status.branch}.`, status);
}

export async function remove(name: string, { yes, force }: { yes?: true; force?: true }) {
  const loop = await findLoop(process.cwd(), name);
  const all = `loop ${loop.name}, with its logs and the branches ${branchOf(loop.name)} and ${docsBranchOf(loop.name)}`;
  if (!yes && !inTerminal()) throw new UserError(`This would delete ${all}. Add --yes to go ahead.`);
  if (!yes && !(await askYesNo(`Delete ${all}?`, false))) return print([line('Nothing was removed.')]);
  await removeLoop(loop, { force });
  print([line(`Removed ${all}.`)]);
}

type Field = 'id' | 'title' | 'details' | 'kind' | 'size' | 'after' | 'reads' | 'check';
type ItemFlags = Partial<Record<Field | 'sameOutput' | 'benchmark' | 'gain' | 'inputs', string>> & {
  first?: true;
};

const parseFields = ({ kind, size, after, reads, inputs, ...asTyped }: ItemFlags): ItemFields => ({
  ...asTyped,
  kind: oneOf('kind', Kind.options, kind),
  size: oneOf('size', Size.options, size),
  after: parseList(after),
  reads: parseList(reads),
  inputs: parseList(inputs),
});

/** Waits a little for the item's own commands to be tried, so that the status has their warnings. */
async function printChange(text: string, loop: LoopRef, id: string, changed: LoopStatus) {
  const status = itemNamed(changed.items, id, loop).tried === null ? await untilTried(loop, id) : changed;
  const { tried } = itemNamed(status.items, id, loop);
  const notes =
    tried === null
      ? ['Its commands are still being tried. "handoff status" will show any warning.']
      : inputsText(tried);
  printOutcome(
    text,
    status,
    notes.flatMap((note) => block(note)),
  );
}

export async function add(name: string, title: string, flags: ItemFlags) {
  const item = { ...parseFields(flags), title };
  const loop = await findLoop(process.cwd(), name);
  const { status, added } = await changeItems(loop, { add: [item] });
  await printChange(`Added ${added.join()}.`, loop, added.join(), status);
}

export async function edit(name: string, id: string, flags: ItemFlags) {
  const item = { ...parseFields(flags), id };
  const loop = await findLoop(process.cwd(), name);
  const { status } = await changeItems(loop, { edit: [item] });
  await printChange(`Changed ${id}. Its work so far is kept.`, loop, id, status);
}

export async function drop(name: string, ids: string[]) {
  const loop = await findLoop(process.cwd(), name);
  await changeItems(loop, { drop: ids });
  printOutcome(`Dropped ${ids.join(', ')}.`, await askAboutOrphans(loop));
}

export async function retry(name: string, ids: string[]) {
  const { status } = await changeItems(await findLoop(process.cwd(), name), { retry: ids });
  printOutcome(`Reopened ${ids.join(', ')}.`, status);
}
