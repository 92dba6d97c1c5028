import { join } from 'node:path';
import { asChores, labelled } from '../../src/loop/phases/backlog.ts';
import { ItemSpec } from '../../src/loop/schema/plan.ts';
import { expect, test } from '../harness/index.ts';

const call = (name, input) => ({ calls: [{ name, arguments: input }] });
const item = (id, ...after) => ItemSpec.parse({ id, title: id, after });

test('with no model, a dependency moves up, and the rest keep their order', () => {
  const chores = asChores([item('A', 'C'), item('B'), item('C')]);
  expect(chores.map(({ id, kind, after }) => [id, kind, ...after].join(' '))).toEqual([
    'C chore',
    'A chore C',
    'B chore A',
  ]);
});

test("a label may take back the model's own dependency, and never the owner's", () => {
  const given = [item('A'), item('B'), item('C', 'A')];
  const first = labelled(given, given, [{ ids: ['a..c'], after: ['B'] }]).items;
  expect(first.map(({ after }) => after)).toEqual([['B'], [], ['A', 'B']]);
  expect(labelled(given, first, [{ ids: ['C'], after: [] }]).items[2].after).toEqual(['A']);
});

test('with a command agent, a checklist lands as chores in order, and a parent may have nothing left to do', async ({
  project,
}) => {
  project.write({ 'todo.md': '- [ ] Both\n  - [ ] One\n  - [ ] Two\n- [x] Old\n' });
  project.script('T1', 'echo 1 > one');
  project.script('T2', 'cp one two');
  project.script('T3', 'true');
  const loop = await project.discover('Count', { from: 'todo.md' });
  await loop.untilDelivered();
  expect(await loop.states()).toEqual({ T1: 'done', T2: 'done', T3: 'done' });
  expect(loop.files()).toEqual(['README.md', 'one', 'two']);
});

test("a doc set's verdicts stand, and --yes does not answer its open question", async ({ project }) => {
  const loop = await project.discover('Till', { from: join(import.meta.dirname, 'samples/docs') });
  const { questions } = await loop.untilSignoff();
  const open = questions.filter(({ answer }) => answer === null);
  expect(open).toMatchObject([{ id: 'S2', text: expect.stringContaining('Where the sum goes') }]);
  project.script('R1', 'echo 1 > one');
  project.script('R2', 'echo 2 > two');
  await loop.answer('S2', 'At the foot, in bold');
  await loop.untilDelivered();
  expect(project.briefs('R1')[0]).toMatch(/whole cents[\s\S]*as the bank does[\s\S]*Rename what you like/);
  expect(project.briefs('R2')[0]).toContain('Owner: At the foot, in bold');
});

test('discovery labels 400 items in a line, and loses none when the plan is revised', async ({ project }) => {
  const titles = Array.from({ length: 400 }, (_, at) => `Port module ${at + 1}`);
  project.write({
    'todo.md': titles.map((title) => `- [ ] ${title}\n  Keep the name of ${title}.\n`).join(''),
  });
  const requests = await project.model(({ turn, brief, tools }) => {
    if (!tools.includes('plan')) return { text: 'OK' };
    if (brief.includes('Only the first')) {
      return call('plan', { report: 'Revised.', items: [{ id: 'T1', title: 'Reworded', kind: 'test' }] });
    }
    const labels = [{ ids: ['T2..T400'], kind: 'refactor', after: ['T1'] }];
    return [
      call('backlog', { part: 'T250' }),
      call('plan', { report: 'Ports.', labels: [{ ids: ['T401'], kind: 'chore' }] }),
      call('plan', { report: 'Ports.', labels }),
    ][turn];
  });
  const loop = await project.discover('Port it', { from: 'todo.md', takeDefaults: false });
  await loop.untilSignoff();
  expect(requests.flatMap(({ results }) => results).join()).toMatch(
    /Keep the name of Port module 250[\s\S]*"T401" is no id/,
  );

  await loop.answer('S1', 'Only the first, please');
  const { plan, report } = (await loop.untilSignoff()).round;
  expect(report).toBe('Revised.');
  expect(plan.map(({ title }) => title)).toEqual(titles);
  expect([plan[0], plan[399]]).toMatchObject([{ kind: 'test' }, { kind: 'refactor', after: ['T1'] }]);
});
