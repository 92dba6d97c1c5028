import type { Said } from '../client/conversation.ts';
import { block, cyan, dim, type Line, yellow } from './text.ts';

const VOICES = {
  agent: { indent: '  > ', paint: cyan, lines: 20 },
  tool: { indent: '    ', paint: dim, lines: 6 },
  engine: { indent: '  ! ', paint: yellow, lines: 6 },
};
const WIDEST = 400;

/** Only the opening of a long message: `handoff logs` has all of it. */
export function saidView({ who, role, text }: Said): Line[] {
  const { indent, paint, lines: most } = VOICES[who];
  const lines = text.trim().split('\n');
  const shown = lines.slice(0, most).map((one) => (one.length > WIDEST ? `${one.slice(0, WIDEST)}…` : one));
  if (lines.length > most) shown.push(`… ${lines.length - most} more lines`);
  const speaker = who === 'agent' && role !== 'work' ? `(${role}) ` : '';
  return block(speaker + shown.join('\n'), dim(indent), paint);
}
