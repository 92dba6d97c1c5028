// Asks the owner at a prompt: yes or no, a text, or a loop's questions.
// `choose` and `askText` return null if the owner pressed Ctrl-C, or if `signal` was aborted.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { confirm, isCancel, select } from '@clack/prompts';
import { answerQuestion } from '../../client/control/owner.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../../client/loops.ts';
import { REJECT } from '../../loop/state/questions.ts';
import type { QuestionStatus } from '../../loop/status/status.ts';
import { echoOf, questionsToAsk, takesAlways, takesOnly } from '../../views/labels.ts';
import { BLANK, block, line } from '../../views/lines.ts';
import { questionView } from '../../views/question.ts';
import { bold, cyan, dim, gist, printable } from '../../views/text.ts';
import { inTerminal, print } from './output.ts';

type Choice<Value> = { label: string; hint?: string; value: Value };
type ChooseOptions = { first?: number; signal?: AbortSignal };

async function choose<Value>(message: string, choices: Choice<Value>[], given: ChooseOptions = {}) {
  const { first = 0, signal } = given;
  const options = choices.map((each, value) => ({ ...each, label: printable(gist(each.label, 300)), value }));
  const picked = await select({ message, options, initialValue: first, signal, withGuide: false });
  return isCancel(picked) ? null : (choices[picked]?.value ?? null);
}

export async function askYesNo(question: string, byDefault: boolean): Promise<boolean> {
  const answer = await confirm({ message: printable(question), initialValue: byDefault, withGuide: false });
  return answer === true;
}

/** With no terminal and no --yes, the answer is no. */
export const mayInstall = (yes?: boolean) => async (question: string) =>
  yes || (inTerminal() && askYesNo(question, true));

/** If more input follows a newline within this time, the newline was pasted and does not end the answer. */
const PASTE_GAP_MS = 40;

/** Reads text exactly as it was typed or pasted, which may be several lines. */
export async function askText(question: string, signal?: AbortSignal): Promise<string | null> {
  print([line(bold(question), dim(' Press Enter to send.'))]);
  const editor = createInterface({ input: process.stdin, output: process.stdout, prompt: '> ', signal });
  const lines: string[] = [];
  let words: string | null = null;
  let pending: NodeJS.Timeout | undefined;
  editor.prompt();
  editor.on('line', (text) => {
    lines.push(text);
    clearTimeout(pending);
    pending = setTimeout(() => {
      if (editor.line !== '') return editor.prompt(true);
      words = lines.join('\n');
      editor.close();
    }, PASTE_GAP_MS);
  });
  await once(editor, 'close');
  clearTimeout(pending);
  if (words === null) print([BLANK]);
  return words;
}

type TypedAnswer = { words: string; choice: string | null; only?: string[]; always: boolean; plan?: string };

/** Returns null if the owner pressed Ctrl-C, or if `signal` was aborted. */
export type Answerer = (
  question: QuestionStatus,
  signal: AbortSignal,
) => Promise<TypedAnswer | 'later' | null>;

const ALWAYS_HINT = 'for the rest of the loop';
const LATER = { label: 'Later', hint: 'it stays open', value: 'later' } as const;

export const replyWith = (choice: string, always = false): TypedAnswer => ({ words: '', choice, always });

function choicesFor({ options, recommended, topic, needsOption }: QuestionStatus) {
  const always = (option: string) => ({
    label: `${option}, always`,
    hint: ALWAYS_HINT,
    value: replyWith(option, true),
  });
  const only = { label: 'approve, for some paths only', hint: 'you give the globs', value: 'only' } as const;
  const hint =
    topic === 'start'
      ? 'neither starts nor ends the loop'
      : needsOption
        ? 'kept, but only an option decides'
        : 'kept word for word';
  const choices: Choice<TypedAnswer | 'only' | 'words' | 'later'>[] = [
    ...options.map((option) => ({
      label: option === recommended ? `${option} (recommended)` : option,
      hint: topic === 'start' && option === REJECT ? 'none of the plan runs' : undefined,
      value: replyWith(option),
    })),
    ...(takesAlways({ topic, needsOption }) ? options.map(always) : []),
    { label: 'Answer in my own words', hint, value: 'words' },
    ...(takesOnly({ topic }) ? [only] : []),
    LATER,
  ];
  return choices;
}

export const askOwner: Answerer = async (question, signal) => {
  const choices = choicesFor(question);
  // With no recommendation, start on "Later", so that a stray Enter grants no permission.
  const safest = question.needsOption ? choices.length - 1 : 0;
  const first = question.recommended ? question.options.indexOf(question.recommended) : safest;
  for (;;) {
    const picked = await choose('Your answer', choices, { first: Math.max(0, first), signal });
    if (picked !== 'words' && picked !== 'only') return picked;
    const words = await askText(
      picked === 'only' ? 'The globs, with commas between.' : 'Your words.',
      signal,
    );
    if (words === null) return null;
    if (words.trim() === '') continue;
    if (picked === 'only') return { ...replyWith('approve'), only: [words] };
    if (question.signoff || question.needsOption) return { words, choice: null, always: false };
    const scopes = [
      { label: question.item ? `For ${question.item}` : 'This time', value: false },
      { label: 'Always', hint: ALWAYS_HINT, value: true },
    ];
    const always = await choose('When does this answer apply?', scopes, { signal });
    return always === null ? null : { words, choice: null, always };
  }
};

/** Asks a question that a command has just raised. Returns the option picked, or null if it stays open. */
export async function askNow(loop: LoopRef, question: QuestionStatus): Promise<string | null> {
  print([...questionView(question), BLANK]);
  if (!inTerminal()) {
    const command = (option: string) => `handoff answer ${loop.name} ${question.id} --option ${option}`;
    print([...block(question.options.map(command).join('\n'), '  ', cyan), BLANK]);
    return null;
  }
  const options = question.options.map((option) => ({ label: option, value: option }));
  const choice = await choose<string | null>('Your answer', [...options, { label: 'later', value: null }]);
  if (choice !== null) await sendReply(loop, question.id, replyWith(choice));
  return choice;
}

/** Sends an answer, and prints what it did. */
export async function sendReply(loop: LoopRef, question: string, reply: TypedAnswer): Promise<void> {
  const { effect } = echoOf(await answerQuestion(loop, { question, ...reply }), question);
  print([line(bold(question), ` ${effect}`)]);
}

/** Asks about items whose dependency was dropped. It repeats, because dropping one of them may orphan others. */
export async function askAboutOrphans(loop: LoopRef): Promise<LoopStatus> {
  const shown = new Set<string>();
  for (;;) {
    const status = await loopStatus(loop);
    const orphans = questionsToAsk(status).filter(({ id, topic }) => topic === 'orphan' && !shown.has(id));
    if (orphans.length === 0) return status;
    for (const question of orphans) {
      shown.add(question.id);
      if (await askNow(loop, question)) break;
    }
  }
}
