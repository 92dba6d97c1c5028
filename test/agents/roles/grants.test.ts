import { expect, test } from 'vitest';
import { workRole } from '../../../src/agents/roles/work.ts';
import { ItemSpec } from '../../../src/loop/schema/plan.ts';
import { questionText } from '../../../src/loop/status/question-text.ts';

const charter = { goal: '', report: '', groundRules: [], facts: [] };
const { receiveFile } = workRole(
  {
    charter,
    checks: { setup: null, gates: {} },
    repoInstructions: { root: '', nested: '' },
    verdicts: [],
    contextWindow: 8192,
  },
  {
    item: ItemSpec.parse({ id: 'A', title: 'A change' }),
    ...{
      patch: '',
      code: { excerpts: [], unshown: [], map: '', uses: [] },
      permissions: [],
      dependencies: [],
      facts: [],
      note: '',
      attempts: [],
      notices: [],
    },
  },
);
const asking = (grant) => receiveFile({ outcome: 'ask', question: 'May I?', grant }, '');

test.for([
  { hosts: ['registry.test:x@other.test'] },
  { hosts: ['forge.test/one/repository'] },
  { hosts: ['*'] },
  { hosts: ['two words'] },
  { hosts: ['forge.test:99999'] },
  { paths: ['data\nhosts: none'] },
])('an agent cannot ask for %j, which could mislead the owner', async (grant) => {
  expect(await asking(grant)).toEqual({ reply: expect.stringContaining('expected') });
});

test('the owner is told which paths would be writable', async () => {
  const { grant } = (await asking({ hosts: ['*.cdn.test:8443'], paths: ['~/data', '~/My Docs:ro'] })).report;
  expect(questionText({ is: 'asked', text: '', grant }, () => 'May I?')).toContain(
    'hosts: *.cdn.test:8443\npaths: ~/data (to read and write), ~/My Docs (to read)',
  );
});
