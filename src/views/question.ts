import type { QuestionStatus } from '../loop/status/status.ts';
import { BLANK, block, hanging, type Line, line } from './lines.ts';
import { bold, dim, yellow } from './text.ts';

export function questionView({ id, item, signoff, text }: QuestionStatus): Line[] {
  const about = signoff ? 'sign-off' : item ? `${item} waits for this` : 'for the loop';
  return [line(yellow('Question '), bold(id), dim(`  ${about}`)), ...block(text)];
}

/** With its options, for an owner who is not at a prompt. */
export function questionInFull(question: QuestionStatus): Line[] {
  const options = question.options.map((option, index) =>
    hanging([dim(`  ${index + 1}. `)], option, option === question.recommended ? dim(' (recommended)') : ''),
  );
  return [...questionView(question), ...(options.length > 0 ? [BLANK, ...options] : [])];
}
