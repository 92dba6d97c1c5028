// A discovered loop with something of everything for its owner to review. Only P1 changes what a test expects.
import type { makeProject } from './project.ts';

const GOAL =
  'Round prices to the nearest cent, take a discount off a price, and print a receipt. Translate the manual into French.';

const HEAD = `import assert from 'node:assert';\nimport { test } from 'node:test';\n`;
const cents = (how) => `export function cents(price) {\n  return Math.${how}(price * 100);\n}\n`;
const discount = (sign) => `\nexport function discount(price, off) {\n  return price ${sign} off;\n}\n`;
const check = (name, claim) => `\ntest('${name}', () => {\n  assert.equal(${claim});\n});\n`;
const tests = (names, expected) =>
  `${HEAD}import { ${names} } from '../src/price.js';\n${check('counts cents', `cents(1.239), ${expected}`)}\ntest.skip('knows yen', () => assert.equal(cents(1), 1));\n`;

const ITEMS = [
  { id: 'P1', title: 'Round to the nearest cent' },
  { id: 'P2', title: 'Take a discount off', after: ['P1'], check: 'node --test test/price.test.js' },
  { id: 'P3', title: 'Print a <b>receipt</b>', kind: 'chore' },
];

const call = (name, input) => ({ name, arguments: input });
const wrote = (summary, files) => [
  ...Object.entries(files).map(([path, content]) => call('write', { path, content })),
  call('stop', { summary }),
];

/** By item, each of its passes. */
const WORK = {
  P1: [
    wrote('Prices are rounded, and no longer cut off.', {
      'src/price.js': cents('round'),
      'test/price.test.js': tests('cents', 124),
    }),
  ],
  P2: ['+', '-'].map((sign) =>
    wrote('A discount is an amount.', {
      'src/price.js': cents('round') + discount(sign),
      'test/price.test.js': tests('cents, discount', 124) + check('takes 2 off', 'discount(5, 2), 3'),
    }),
  ),
  P3: [
    wrote('A receipt has a line for each price.', {
      'src/receipt.js': "export function receipt(prices) {\n  return prices.join('\\n');\n}\n",
    }),
  ],
};

const PLAN = {
  report: 'Prices are cut off at the cent.',
  items: ITEMS,
  signoffs: [{ rule: 'tests', paths: ['test/**'], why: 'A test expects the price to be cut off.' }],
  questions: [
    {
      text: 'Is a discount an amount or a share?',
      options: ['An amount', 'A share'],
      recommended: 'An amount',
    },
  ],
};

const CLAUSES = [
  { quote: 'Round prices to the nearest cent', items: ['P1'], tests: ['counts cents'] },
  {
    quote: 'take a discount off a price',
    items: ['P2', 'P99'],
    tests: ['takes 2 off', 'a test that nobody wrote'],
  },
  { quote: 'print a receipt', items: ['P3'], tests: [] },
  { quote: 'Translate the manual into French', items: [], tests: [] },
  { quote: 'words that the owner never wrote', items: ['P1'], tests: [] },
];

/** A follow-up item writes a file of its own name. Gives the loop, and the model's requests. */
export async function deliveredLoop(project: ReturnType<typeof makeProject>) {
  project.commit({
    'package.json': '{ "type": "module" }\n',
    'src/price.js': cents('floor'),
    'test/price.test.js': tests('cents', 123),
  });
  const passes = structuredClone(WORK);
  const requests = await project.model(({ tools, brief }) => {
    const id = /^## Item (\S+):/m.exec(brief)?.[1];
    if (tools.includes('plan')) return { calls: [call('plan', PLAN)] };
    if (tools.includes('gaps')) return { calls: [call('gaps', { items: [], clauses: CLAUSES })] };
    if (tools.includes('review'))
      return { calls: [call('review', { approve: true, reasons: `${id} does what it says, and no more.` })] };
    if (!tools.includes('ask')) return { text: 'The sign was wrong.' };
    const own = passes[id] ?? [wrote('Done as asked.', { [`${id}.txt`]: 'done\n' })];
    return { calls: own.length > 1 ? own.shift() : own[0] };
  });
  const settings = { review: true, gates: { test: 'node --test' } };
  const loop = await project.discover(GOAL, { takeDefaults: false, settings });
  await loop.untilSignoff();
  for (const { id, options, recommended } of await loop.questions())
    await loop.answer(id, { choice: options.includes('approve') ? 'approve' : recommended });
  await loop.untilDelivered();
  return { loop, requests };
}
