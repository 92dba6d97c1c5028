// The replies of the demo's model. They follow the options that the owner picks, and ignore free text.
import { type Files, readCompounds, refuseBadInput, writeDurations } from './file-contents.ts';
import type { Reply, ScriptRequest } from './scripted-model.ts';

export const GOAL =
  'Harden the duration parser: refuse bad input with a clear error, read compound durations such as 1h30m, ' +
  'and add a way to write a duration back as text.';

const BARE = { refused: 'refuse it', isMs: 'read it as milliseconds' };
const REMAINDER = { kept: 'keep it: 1s250ms', rounded: 'round it: 1s' };
const REMAINDER_QUESTION =
  'What should formatDuration do with a remainder of less than a second, as in 1250 ms?';

const call = (name: string, input: object): Reply => ({ calls: [{ name, arguments: input }] });
const read = (path: string) => call('cat', { path });
const write = (files: Files) =>
  Object.entries(files).map(([path, content]) => call('write', { path, content }));
const ownerPicked = (brief: string, option: string) =>
  brief.split('\n').some((row) => row.includes('Owner:') && row.includes(option));

const ITEMS = [
  { id: 'D1', title: 'Refuse bad input with a clear error', reads: ['src/parse.js'], tests: 'bad-input' },
  { id: 'D2', title: 'Read compound durations', after: ['D1'], reads: ['src/parse.js'], tests: 'compound' },
  { id: 'D3', title: 'Write a duration back as text', reads: ['src/units.js'], tests: 'format' },
].map(({ tests, ...item }) => ({ ...item, size: 'small', check: `node --test test/${tests}.test.js` }));

function discovery(brief: string): Reply[] {
  const revising = brief.includes('Owner:');
  const bare = ownerPicked(brief, BARE.isMs)
    ? 'A bare number will be read as milliseconds.'
    : 'A bare number will be refused.';
  const question = {
    text: 'What should the parser do with a bare number, such as "90"?',
    options: Object.values(BARE),
    recommended: BARE.refused,
  };
  const report = [
    'parseDuration gives NaN for anything that it does not know, "1h30m" included. Nothing writes a duration.',
    ...(revising ? [`${bare} (A script can follow the options, but not your own words.)`] : []),
  ];
  return [
    read('src/parse.js'),
    read('test/parse.test.js'),
    call('plan', {
      report: report.join('\n'),
      gates: { test: 'node --test' },
      groundRules: ['Add no dependency.'],
      items: ITEMS,
      questions: revising ? [] : [question],
    }),
  ];
}

function work(brief: string): Reply[] {
  const bareIsMs = ownerPicked(brief, BARE.isMs);
  const stop = (summary: string) => call('stop', { summary });
  const parser = read('src/parse.js');
  const item = /^## Item (\w+)/m.exec(brief)?.[1];
  if (item === 'D1')
    return [parser, ...write(refuseBadInput(bareIsMs)), stop('Bad input throws a RangeError.')];
  if (item === 'D2') {
    // The first attempt claims to be done without running the tests. The engine runs them.
    const learnt = brief.includes('did not land');
    const steps = [...write(readCompounds(bareIsMs, learnt)), ...(learnt ? [call('test', {})] : [])];
    return [parser, ...steps, stop('The parts of a duration are added up.')];
  }
  const asking = call('ask', { question: REMAINDER_QUESTION, options: Object.values(REMAINDER) });
  if (!brief.includes(REMAINDER_QUESTION)) return [read('src/units.js'), asking];
  const files = writeDurations(ownerPicked(brief, REMAINDER.rounded));
  return [...write(files), stop('formatDuration writes the largest units first.')];
}

function turnsOf({ tools, brief }: ScriptRequest): Reply[] {
  if (tools.includes('plan')) return discovery(brief);
  if (tools.includes('ask')) return work(brief);
  if (tools.includes('review'))
    return [call('review', { approve: true, reasons: 'It does what the item asks.' })];
  if (tools.includes('gaps')) return [call('gaps', { items: [] })];
  const reflection = 'The new pattern lost the fractions that the old one read.';
  return [{ text: brief.includes('## Item') ? reflection : 'Ready.' }];
}

export const demoScript = (request: ScriptRequest): Reply =>
  turnsOf(request)[request.turn] ?? { text: 'The script has no more to say.' };
