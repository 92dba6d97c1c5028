import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openWorkbench } from '../../src/verify/workbench/workbench.ts';
import { writeFiles } from '../harness/git.ts';
import { chore, makeProject } from './project.ts';

test('what an agent left in an ignored folder turns no gate green', async () => {
  const project = await makeProject({ '.gitignore': 'built/\n' }, { gates: { test: 'test -e built/app' } });
  {
    await using bench = await openWorkbench(project.context, {
      purpose: 'agent',
      commit: project.base,
      setup: null,
    });
    writeFiles(bench.workspace.path, { 'built/app': '' });
  }
  expect((await project.propose({ a: '' }, chore)).is).toBe('red');
});

test("a change's code stays in the sandbox, whether set-up, a gate, a check or a hook runs it", async () => {
  const project = await makeProject(
    {},
    { setup: 'sh probe.sh setup', gates: { test: 'sh probe.sh gate' }, settings: { sandbox: 'auto' } },
  );
  const { root } = project.checkout;
  const hook = '#!/bin/sh\nsh probe.sh hook; echo The hook ran; exit 1\n';
  writeFiles(root, { '.git/hooks/pre-commit': { executable: hook } });

  const item = { kind: 'chore', check: 'sh probe.sh check' };
  const { detail } = await project.propose({ 'probe.sh': `touch '${root}'/$1; true` }, { item });
  expect(detail).toContain('The hook ran');
  expect(['setup', 'gate', 'check', 'hook'].filter((name) => existsSync(join(root, name)))).toEqual([]);
});
