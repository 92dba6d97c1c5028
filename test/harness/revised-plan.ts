// A scripted planner whose revision does what was asked, and slips in something that was not.
const item = (id, title, details, more = {}) => ({
  id,
  title,
  details,
  kind: 'chore',
  size: 'small',
  ...more,
});

export const DETAILS =
  'Add `export(rows, out): number` in src/export.js. Exit with 3 if the file cannot be written.';
export const SLIPPED_IN = 'Delete the old docs folder.';

const REPORT = `## What is there
The **report** command prints JSON from \`src/report.js\`, and holds every row in memory.

- Nothing writes CSV.
- Look at __init__.py, src/**/*.js and lib/**/*.js, or *.md and *.txt.
- The docs describe [an old flag](https://example.com/flags), and [no other](javascript:alert(1)).

| Format | Streams |
|---|---|
| JSON | no |

<img src=x onerror=alert(1)> ![chart](https://example.com/chart.png) &#x202e;

[//]: # (Nothing is hidden)`;

const decision = (text, ...options) => ({ text, options, recommended: options[0] });

const FIRST = {
  report: REPORT,
  groundRules: ['Keep the JSON output as it is.'],
  items: [
    item('C1', 'Export rows as CSV', DETAILS, { check: 'test -f src/export.js' }),
    item('C2', 'Export rows as XML', 'Use the same columns.', { after: ['C1'] }),
    item('C3', 'Describe the export', 'Add a page to the manual. Link it from the README.', {
      after: ['C1'],
    }),
  ],
  questions: [
    decision('Which separator?', 'Comma', 'Semicolon'),
    decision('Write a header row?', 'Always', 'Never'),
  ],
  signoffs: [{ rule: 'tests', paths: ['test/report/**'], why: 'They pin the old help text.' }],
};

const REVISION = {
  drop: ['C2'],
  edit: [
    { id: 'C3', details: `Add a page to the manual. ${SLIPPED_IN} Link it from the README.` },
    item('C4', 'Quote fields that hold a semicolon', 'Double any quotation mark inside them.', {
      after: ['C1'],
    }),
  ],
};

/** The revision is held back until `release` is called. `more` replaces fields of the first plan. */
export function revisingPlanner(more = {}) {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  let plans = 0;
  async function script({ tools }) {
    if (!tools.includes('plan')) return { text: 'Ready.' };
    if (++plans > 1) await released;
    const plan = [{ ...FIRST, ...more }, REVISION][plans - 1] ?? { edit: [] };
    return { calls: [{ name: 'plan', arguments: plan }] };
  }
  return { script, release };
}
