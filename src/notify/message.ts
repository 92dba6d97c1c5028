import type { NotifyInput } from '../loop/owner/notices.ts';
import type { Read } from '../loop/schema/texts.ts';
import { questionText } from '../loop/status/question-text.ts';
import { describeReason } from '../loop/status/waiting-text.ts';

export type Notification = {
  loop: string;
  /** The most urgent of the events that it reports. */
  event: 'stalled' | 'signoff' | 'question' | 'delivered';
  isReminder: boolean;
  /** Holds nothing that a model wrote. */
  title: string;
  body: string;
};

/**
 * The first paragraph, on one line. What follows it may be a diff or a test's output, which should not leave the
 * machine unasked. A zero-width space after "@" keeps any chat service from reading a mention.
 */
function firstParagraph(text: string, maxChars: number): string {
  const [paragraph = ''] = text.trim().split(/\n\s*\n/);
  const flat = [...paragraph.replace(/\s+/g, ' ').replace(/[\p{Cc}\p{Cf}]/gu, '')];
  return `${flat.slice(0, maxChars).join('')}${flat.length > maxChars ? '…' : ''}`.replaceAll('@', '@\u200b');
}

/** Null if everything to report has been resolved in the meantime. */
export function notificationOf(input: NotifyInput, read: Read): Notification | null {
  const { name, isReminder, signoff, stalled, delivered, questions, questionCount } = input;
  const asking = questionCount === 1 ? 'has a question' : `has ${questionCount} questions`;
  const events: (false | [Notification['event'], headline: string, command: string])[] = [
    stalled !== null && ['stalled', 'cannot go on without you', 'status'],
    signoff && ['signoff', 'has a plan for you to sign off', 'watch'],
    questionCount > 0 && ['question', asking, 'watch'],
    delivered !== null && ['delivered', 'is delivered', 'review'],
  ];
  const first = events.find((event) => event !== false);
  if (!first) return null;
  const [event, headline, command] = first;
  const lines = [
    stalled && firstParagraph(describeReason(stalled, read).detail.split('\n')[0] ?? '', 300),
    ...questions.map(
      ({ id, about, topic }) =>
        `${id}${about ? ` (${firstParagraph(about, 60)})` : ''}: ${firstParagraph(questionText(topic, read), 200)}`,
    ),
    questionCount > questions.length && `… and ${questionCount - questions.length} more.`,
    delivered && `Items done: ${delivered.done}.`,
    `Next: handoff ${command} ${name}`,
  ];
  const title = `${isReminder ? 'Reminder: loop' : 'Loop'} ${name} ${headline}`;
  return { loop: name, event, isReminder, title, body: lines.filter(Boolean).join('\n') };
}
