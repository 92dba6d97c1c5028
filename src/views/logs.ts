// Transcripts and gate logs. A transcript is shortened while the loop is followed, and whole in the logs.
import type { GateLog } from '../client/monitoring/gate-runs.ts';
import type { ConversationLine, Log } from '../client/monitoring/logs.ts';
import { listed, truncated } from '../text.ts';
import { clockTime, dotted } from './format.ts';
import { block, type Line, line } from './lines.ts';
import { bold, cyan, dim, green, red, type Span, yellow } from './text.ts';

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

/** Empty for a log of an older version, which has neither a result nor an attempt. */
export function gateResultText({ green, attempt }: GateLog): string {
  if (green === null) return attempt === null ? '' : 'unfinished';
  return green ? 'green' : 'red';
}

/** What a gate ran on. */
export const gateRunText = ({ attempt, ranWith, onOldCode }: GateLog): string =>
  dotted(
    attempt !== null && `attempt ${attempt}`,
    ranWith.length > 0 && `with ${listed(ranWith, 5)}`,
    onOldCode && 'on the code without its change',
  );

/** Why a red run may not be the item's fault. */
export function gateRunCaveat({ green, ranWith, landed }: GateLog): string {
  if (green !== false) return '';
  const others = `This run also had the unlanded work of ${listed(ranWith, 5)}, which may be what failed.`;
  return [ranWith.length > 0 && others, landed && 'It did not count against this item.']
    .filter(Boolean)
    .join(' ');
}

export function gateResultSpan(log: GateLog): Span {
  const paint = log.green === null ? dim : log.green ? green : red;
  return paint(gateResultText(log));
}

export function logView(log: Log): Line[] {
  if (log.is === 'gate') {
    const result = gateResultText(log) ? ['  ', gateResultSpan(log)] : [];
    const about = dim(`  ${dotted(gateRunText(log), clockTime(log.at))}`);
    const caveat = gateRunCaveat(log);
    const title = line(bold(dotted(`Gate ${log.gate}`, log.item)), ...result, about);
    return [title, ...(caveat ? block(caveat, '  ', yellow) : []), ...block(log.text)];
  }
  const messages = log.lines.flatMap(({ at, who, text }) => [
    line(dim(`${clockTime(at)} `), MESSAGE_STYLES[who].paint(who)),
    ...block(text),
  ]);
  return [line(bold(dotted(`Pass ${log.pass}`, log.role, log.item))), ...messages];
}
