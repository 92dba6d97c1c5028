// A scripted model for a loop of ten items. The loop ends up with one item parked and one still working.
import { setTimeout as sleep } from 'node:timers/promises';

export const GOAL =
  'Let the ledger import bank statements: read CSV and OFX, find duplicates, match transfers, and preview every change.';

const ITEMS = [
  ['L1', 'Model a statement line'],
  ['L2', 'Read CSV in any dialect', 'L1'],
  ['L3', 'Read OFX 1 and 2', 'L1'],
  ['L4', 'Keep amounts exact', 'L1'],
  ['L5', 'Guess the columns', 'L2'],
  ['L6', 'Find duplicate lines', 'L2', 'L3'],
  ['L7', 'Convert currencies', 'L4'],
  ['L8', 'Preview an import', 'L5', 'L6'],
  ['L9', 'Match transfers', 'L6', 'L7'],
  ['L10', 'Add the import command', 'L8', 'L9', 'L4'],
].map(([id, title, ...after]) => ({ id, title, after, kind: 'chore', size: 'small' }));

const call = (name, input) => ({ calls: [{ name, arguments: input }] });

function work(id, isFirst) {
  const write = (path, content) => call('write', { path, content });
  const code = write(
    `src/${id}.js`,
    `export function step${id}(lines) {\n  return lines.filter(Boolean);\n}\n`,
  );
  const [look, stop] = [call('read', { path: 'README.md' }), call('stop', { summary: 'It is in place.' })];
  if (id === 'L7') {
    const question = 'Which rate should convert a line in a foreign currency?';
    return [
      look,
      call('ask', { question, options: ["The statement's own", "The central bank's, that day"] }),
    ];
  }
  if (id === 'L3' && isFirst) return [code, write('broken', 'x\n'), stop];
  return id === 'L3' ? [call('delete', { path: 'broken' }), stop] : [look, code, stop];
}

function turnsOf({ tools }, id, isFirst) {
  if (tools.includes('plan')) {
    const question = {
      text: 'May an import change a line that is reconciled?',
      options: ['Never', 'After asking'],
      recommended: 'Never',
    };
    const report =
      'The ledger stores lines, but nothing reads a statement. Amounts are floating-point numbers.';
    return [
      call('plan', { report, groundRules: ['Add no dependency.'], items: ITEMS, questions: [question] }),
    ];
  }
  if (tools.includes('ask')) return work(id, isFirst);
  if (tools.includes('change')) return [call('change', { summary: 'Transfers can wait.', first: ['L8'] })];
  return [{ text: 'A stray file was left behind.' }];
}

export function ledgerModel(signal: AbortSignal) {
  const begun = [];
  return async (request) => {
    const id = /^## Item (\w+)/m.exec(request.brief)?.[1];
    if (request.turn === 0) begun.push(id);
    const size = 3 + ((Number(id?.slice(1) ?? 2) * 7) % 5);
    const stays = id === 'L8' && request.turn === 2;
    await sleep(stays ? 600_000 : 40 * size, null, { signal }).catch(() => {});
    const usage = { inputTokens: 4000 * size + 2500 * request.turn, outputTokens: 300 * size };
    return {
      ...turnsOf(request, id, begun.filter((other) => other === id).length === 1)[request.turn],
      usage,
    };
  };
}
