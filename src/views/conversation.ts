// What a loop says: its questions, and its transcripts, which are shortened while it is followed and whole in the logs.
import type { ConversationLine, Log } from '../client/monitoring/logs.ts';
import type { QuestionStatus } from '../loop/status/status.ts';
import { truncated } from '../text.ts';
import { clockTime, dotted } from './format.ts';
import { takesOnly } from './labels.ts';
import { BLANK, block, hanging, type Line, line } from './lines.ts';
import { bold, cyan, dim, yellow } from './text.ts';

const MESSAGE_STYLES = {
  agent: { indent: '  > ', paint: cyan, lines: 20 },
  tool: { indent: '    ', paint: dim, lines: 6 },
  engine: { indent: '  ! ', paint: yellow, lines: 6 },
};
const MAX_LINE_LENGTH = 400;

/** Only the start of a long message: `handoff logs` has all of it. */
export function messageView({ who, role, text }: ConversationLine): Line[] {
  const { indent, paint, lines: most } = MESSAGE_STYLES[who];
  const lines = text.trim().split('\n');
  const shown = lines.slice(0, most).map((one) => truncated(one, MAX_LINE_LENGTH));
  if (lines.length > most) shown.push(`… ${lines.length - most} more lines`);
  const speaker = who === 'agent' && role !== 'work' ? `(${role}) ` : '';
  return block(speaker + shown.join('\n'), dim(indent), paint);
}

export function logView(log: Log): Line[] {
  if (log.is === 'gate') {
    const title = line(bold(dotted(`Gate ${log.gate}`, log.item)), dim(`  ${clockTime(log.at)}`));
    return [title, ...block(log.text)];
  }
  const messages = log.lines.flatMap(({ at, who, text }) => [
    line(dim(`${clockTime(at)} `), MESSAGE_STYLES[who].paint(who)),
    ...block(text),
  ]);
  return [line(bold(dotted(`Pass ${log.pass}`, log.role, log.item))), ...messages];
}

export function questionView(question: QuestionStatus): Line[] {
  // A snapshot written by an older version has no `advice`.
  const { id, item, signoff, text, advice = [], command } = question;
  const about = signoff ? 'sign-off' : item ? `${item} waits for this` : 'for the loop';
  return [
    line(yellow('Question '), bold(id), dim(`  ${about}`)),
    ...block(text),
    ...(command ? [hanging(['  ', cyan(command)])] : []),
    ...advice.flatMap((sentence) => block(sentence, '  ', dim)),
  ];
}

/** With its options, for an owner who is not at a prompt. */
export function questionInFull(question: QuestionStatus): Line[] {
  const options = question.options.map((option, index) =>
    hanging([dim(`  ${index + 1}. `)], option, option === question.recommended ? dim(' (recommended)') : ''),
  );
  const only = takesOnly(question) ? block('To approve some paths only: --only GLOBS', '  ', dim) : [];
  return [...questionView(question), ...(options.length > 0 ? [BLANK, ...options, ...only] : [])];
}
