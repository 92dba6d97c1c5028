import { onTestFinished } from 'vitest';
import { controlTools } from '../../src/mcp/control-tools.ts';
import { readOnlyTools } from '../../src/mcp/read-only-tools.ts';
import { expect, test } from '../harness/index.ts';
import { DETAILS, revisingPlanner, SLIPPED_IN } from '../harness/revised-plan.ts';
import { atTerminal } from './terminal.ts';

test('the terminal and MCP show what is approved, and what a revision changed', async ({ project }) => {
  const { script, release } = revisingPlanner();
  await project.model(script);
  onTestFinished(release);
  const printed = async (...words) => (await project.cli(...words)).stdout;
  const first = await printed('start', 'Add CSV export', '--name', 'csv');
  for (const part of [DETAILS, 'Rejecting ends the loop. To send the plan back'])
    expect(first).toContain(part);

  const loop = await project.loop();
  expect(await printed('answer', 'csv', 'S4', 'Drop the XML work')).toContain(
    'once you have answered S1, S2',
  );
  await loop.answer('S1', 'Comma');
  await loop.answer('S2', 'Always');
  expect(await printed('questions')).toMatch(/Which separator.*Comma.*is being revised.*Drop the XML work/s);
  await loop.reject('S3');

  const terminal = atTerminal(project.root, 'watch');
  await terminal.sees('The plan is being revised');
  release();
  await terminal.sees(
    'Describe the export  (edited)',
    'Your answers so far',
    'You said: "Drop the XML work"',
  );
  await terminal.sees(`+ ${SLIPPED_IN}`, 'added    C4', 'dropped  C2', 'Question S4', 'Later');

  expect(await printed('status')).toContain('The revision added C4; edited C3; dropped C2.');
  await expect(controlTools.answer.run({ loop: loop.id, question: 'S4' })).rejects.toMatchObject({
    withoutFlags: 'Give words, or pick an option, to answer S4.',
  });

  const { round, answered, questions } = await readOnlyTools.questions.run({ loop: loop.id });
  expect(round.changes.items[0].edits).toEqual([{ field: 'details', removed: [], added: [SLIPPED_IN] }]);
  expect(answered.map(({ answer }) => answer)).toEqual(['Comma', 'Always', 'reject']);
  expect(questions.shown).toMatchObject([
    { id: 'S4', advice: [expect.stringContaining('added C4'), expect.any(String)] },
  ]);

  terminal.type('\r');
  await loop.until(({ armed }) => armed);
});
