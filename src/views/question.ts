import type { QuestionStatus } from '../loop/status/status.ts';
import { dotted } from './format.ts';
import { heldUpText, takesOnly } from './labels.ts';
import { BLANK, block, hanging, type Line, line } from './lines.ts';
import { bold, cyan, dim, gist, yellow } from './text.ts';

export function questionView(question: QuestionStatus): Line[] {
  // A snapshot written by an older version has no `advice`.
  const { id, item, itemTitle = '', signoff, text, advice = [], command } = question;
  const about = signoff ? 'sign-off' : item ? `${item}: ${gist(itemTitle, 80)}` : 'for the loop';
  return [
    line(yellow('Question '), bold(id), dim(`  ${dotted(about, heldUpText(question))}`)),
    ...block(text),
    ...(command ? [hanging(['  ', cyan(command)])] : []),
    ...advice.flatMap((sentence) => block(sentence)),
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
