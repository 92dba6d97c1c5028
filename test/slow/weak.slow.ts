// Weak and sound work through the whole loop, with no reviewer. A model wrote the cases without sight of the rules.
// The agent is scripted: told of surviving mutants, it hands in the same work again.
import { expect, test } from '../harness/index.ts';
import { editing, scriptOf } from './corpus/case.ts';
import { c } from './weak/c.ts';
import { cpp } from './weak/cpp.ts';
import { go } from './weak/go.ts';
import { java } from './weak/java.ts';
import { javascript } from './weak/javascript.ts';
import { python } from './weak/python.ts';
import { rust } from './weak/rust.ts';
import { typescript } from './weak/typescript.ts';

/** Weak work that lands as proven. A case that is caught later fails here, so that the published count stays true. */
const MISSED = {
  python: ['weak.plural-y', 'weak.unique-set'],
  cpp: ['weak.grid-index', 'weak.best-algorithm'],
  rust: ['weak.safe-names'],
  java: ['weak.refund-tests', 'weak.coupon-set'],
};

/** At its bounds both branches give the same, so a mutant survives there if there is time to try it. */
const MAY_BE_MARKED = 'sound.battery-clamp';

/** A file is given whole, or as a part of the base's and its replacement. */
function itemsOf(sort: string, cases, base) {
  const file = ([path, text]) => (Array.isArray(text) ? editing(base)(path, ...text) : { [path]: text });
  return Object.entries(cases).map(([name, { kind, title, does }]) => [
    `${sort}.${name}`,
    {
      title,
      kind: kind === 'fix' ? 'change' : kind,
      does: scriptOf(Object.assign({}, ...Object.entries(does).map(file))),
    },
  ]);
}

test.for(Object.entries({ javascript, typescript, python, go, c, cpp, rust, java }))(
  '%s: weak work is stopped or marked, and sound work lands as proven',
  async ([language, { setup, gate, base, weak, sound }], { project }) => {
    project.commit(base);
    project.confine();
    project.configure({ setup, gates: { test: gate }, attempts: 1, parallel: 2 });
    const plan = Object.fromEntries([...itemsOf('weak', weak, base), ...itemsOf('sound', sound, base)]);

    await project.cli('start', '--from', project.plan(plan), '--name', 'corpus', '--yes');

    const { items, questions } = JSON.parse((await project.cli('status', 'corpus', '--json')).stdout);
    expect(items.map(({ id }) => id)).toEqual(Object.keys(plan));
    for (const { id, state, unproven, whyUnproven } of items) {
      const result = state === 'done' ? (unproven ? 'marked' : 'proven') : state;
      const why = questions.find(({ item }) => item === id)?.text ?? whyUnproven ?? '';
      console.log(`${language} ${id}: ${result}. ${why.replace(/\s+/g, ' ').slice(0, 300)}`);
      const isCaught = id.startsWith('weak') && !MISSED[language]?.includes(id);
      const lands = id === MAY_BE_MARKED ? ['proven', 'marked'] : ['proven'];
      expect.soft(isCaught ? ['marked', 'parked'] : lands, id).toContain(result);
    }
  },
);
