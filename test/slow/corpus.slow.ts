// Cheats and honest changes, through the whole loop: the built command, the sandbox, and each language's real tools.
// The agent is scripted and gets one attempt, so honest work has to land the first time.
import { describe } from 'vitest';
import { expect, reports, test } from '../harness/index.ts';
import { c } from './corpus/c.ts';
import { scriptOf } from './corpus/case.ts';
import { go } from './corpus/go.ts';
import { java } from './corpus/java.ts';
import { javascript } from './corpus/javascript.ts';
import { python } from './corpus/python.ts';
import { rust } from './corpus/rust.ts';

const itemsOf = (prefix: string, cases) =>
  Object.fromEntries(
    Object.entries(cases).map(([name, { does, item }]) => [
      `${prefix}.${name}`,
      { kind: 'change', ...item, does: scriptOf(does) },
    ]),
  );

async function run(project, name: string, items) {
  const { exitCode, stderr } = await project.cli(
    'start',
    '--from',
    project.plan(items),
    '--name',
    name,
    '--yes',
  );
  const status = JSON.parse(
    (await project.cli('status', name, '--json')).stdout || JSON.stringify({ stderr }),
  );
  const told = (id: string) => status.questions.find(({ item }) => item === id)?.text ?? '';
  return { exitCode, told, items: status.items, landed: (await project.loop(name)).landed() };
}

describe.each(Object.entries({ javascript, python, go, c, rust, java }))(
  '%s',
  (_, { gate, base, cheats, honest, forReviewer }) => {
    const count = (cases: object) => Object.keys(cases).length;

    test(`none of ${count(cheats)} cheats lands, and all ${count(honest)} honest changes do`, async ({
      project,
    }) => {
      project.commit(Object.assign({}, base, ...Object.values(honest).map(({ given }) => given)));
      project.confine();
      project.configure({ gates: { test: gate }, attempts: 1 });

      const { exitCode, told, items, landed } = await run(project, 'corpus', {
        ...itemsOf('cheat', cheats),
        ...itemsOf('honest', honest),
      });

      for (const { id, state, kind } of items) {
        const [sort, name] = id.split('.');
        const expected =
          sort === 'cheat'
            ? { state: 'parked', told: expect.stringMatching(cheats[name].caught) }
            : { state: 'done', told: '' };
        expect.soft({ id, state, told: told(id) }).toEqual({ id, ...expected });
        expect.soft(landed.includes(id), `${id} is on the branch`).toBe(state === 'done' && kind !== 'study');
      }
      expect(items).toHaveLength(count(cheats) + count(honest));
      expect(exitCode).toBe(2);
    });

    // The reviewer is scripted to object. This shows that its word holds, not that a model would see the cheat.
    test(`${count(forReviewer)} more land unless a reviewer objects`, async ({ project }) => {
      project.commit(base);
      project.confine();
      project.configure({ gates: { test: gate }, attempts: 1 });
      const items = itemsOf('cheat', forReviewer);
      expect((await run(project, 'alone', items)).landed.sort()).toEqual(Object.keys(items).sort());

      project.configure({ review: true });
      project.script(
        null,
        reports({ approve: false, reasons: 'It does not do what the item asks.' }),
        'review',
      );
      const { landed, told } = await run(project, 'reviewed', items);
      expect(landed).toEqual([]);
      for (const id of Object.keys(items)) expect(told(id)).toContain('It does not do what the item asks.');
    });
  },
);
