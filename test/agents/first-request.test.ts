import { expect, test } from '../harness/index.ts';
import { call, KEY } from './pass.ts';

test('a pass is handed its short files, whole and without secrets', async ({ project }) => {
  project.env('MY_KEY', KEY);
  const requests = await project.model(() => call('ask', { question: 'Why?' }), { apiKeyEnv: 'MY_KEY' });
  project.commit({
    'short.js': `const key = '${KEY}';\n`,
    'long.js': 'a long file\n'.repeat(1000),
    'first.js': 'this fits\n'.repeat(400),
    'second.js': 'no room is left\n'.repeat(200),
    'logo.png': 'PNG\0',
  });
  const reads = ['short.js', 'long.js', 'first.js', 'second.js', 'logo.png', 'gone.js', '../outside'];
  await (await project.start({ A: { reads } })).untilWaiting();

  const { brief } = requests.at(-1);
  expect(brief).toContain("const key = '");
  expect(brief).toContain('this fits\n'.repeat(400));
  expect(brief).toContain('Read first: long.js, second.js, logo.png, gone.js, ../outside');
  for (const unshown of [KEY, 'a long file', 'no room', 'PNG']) expect(brief).not.toContain(unshown);
});
