// The words of an item's commit. They describe the whole item, however many passes it takes.
import type { WorkReport } from '../../agents/roles/work.ts';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { CommitWords } from '../../loop/schema/texts.ts';
import { paragraphs, shortened } from '../../text.ts';
import { MESSAGE_REFUSED } from '../../verify/gates/hooks.ts';

type Before = {
  /** From the last pass that reported "done". */
  words: CommitWords | undefined;
  /** The pass started from the work of earlier ones. */
  continues: boolean;
  lastFailure: string | undefined;
};

/** A later pass tends to report only its own part, so it replaces the words only by giving a `body`, or when a hook asks. */
export function commitWords(item: ItemSpec, report: WorkReport, before: Before): CommitWords {
  const { title } = item;
  const { subject, body, summary = '' } = report;
  const earlier = before.continues && before.words?.title === title ? before.words : undefined;
  if (!earlier) {
    const whole = paragraphs(before.continues && shortened(item.details, 1000), summary);
    return { title, subject: subject || title, body: body ?? whole };
  }
  const rewords = body !== undefined || before.lastFailure?.includes(MESSAGE_REFUSED);
  return { title, subject: (rewords && subject) || earlier.subject, body: body ?? earlier.body };
}
