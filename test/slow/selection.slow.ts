// Narrow runs with each real runner. A runner that is not on PATH is skipped; npm's are installed here.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, expect, test } from 'vitest';
import { findOnPath } from '../../src/home/tools.ts';
import { subjectOf } from '../../src/verify/gates/gate.ts';
import { runSelected } from '../../src/verify/gates/narrowing.ts';
import { GateRunner } from '../../src/verify/gates/runner.ts';
import { testNames } from '../../src/verify/reports/report.ts';
import { makeProject } from '../verify/project.ts';
import { NPM_PACKAGES, PROJECTS } from './selection/projects.ts';

const tools = mkdtempSync(join(tmpdir(), 'handoff-runners-'));
const installed = new Set();
afterAll(() => rmSync(tools, { recursive: true, force: true }));

const OWN_NAMES = /first|second|third|other/g;
const ranIn = ({ result }, outcome) =>
  [
    ...new Set(
      testNames(result.report, outcome).flatMap((name) => name.toLowerCase().match(OWN_NAMES)?.at(-1) ?? []),
    ),
  ].sort();

test.for(Object.keys(PROJECTS))('%s', async (name, { skip }) => {
  const { program, gate, files, code, tests, path, named = true } = PROJECTS[name];
  if (!findOnPath(program)) skip();
  if (program === 'npm' && !installed.has(program))
    await execa('npm', ['install', '--prefix', tools, '--ignore-scripts', '--no-audit', ...NPM_PACKAGES]);
  installed.add(program);
  const version = (value, own) => ({ ...code(value), ...tests('a', own, value) });
  const base = { ...files, ...version(1, { first: 1, second: 1 }), ...tests('b', { other: 1 }) };
  const setup = files['package.json'] ? `ln -sfn ${tools}/node_modules node_modules` : null;
  const project = await makeProject(base, { gates: { test: gate }, setup });
  const commands = [];
  project.context.onCommand = async (name) => void commands.push(name);
  const wholeRuns = () => commands.splice(0).filter((name) => name === 'test').length;
  expect((await project.baseline()).gates).toMatchObject([{ green: true, output: '' }]);
  expect(wholeRuns(), 'the baseline and its canary').toBe(1);

  {
    await using runner = new GateRunner(project.context, 'gate');
    const run = async (commit, selection) => {
      const subject = subjectOf(commit, project.checks);
      return runSelected(runner, subject, subject.gates[0], selection);
    };
    const ofFile = await run(project.base, { files: [path('a')] });
    expect(ofFile).toMatchObject({ is: 'passed' });
    if (named) expect(ranIn(ofFile, 'passed')).toEqual(['first', 'second']);
    const red = await project.commit(version(1, { first: 1, second: 5 }), { parent: project.base });
    const failing = await run(red, { files: [path('a')] });
    expect(failing).toMatchObject({ is: 'failed' });
    if (named) {
      const alone = await run(red, { cases: testNames(failing.result.report, 'failed') });
      expect([ranIn(alone, 'failed'), ranIn(alone, 'passed')]).toEqual([['second'], []]);
    }
  }

  // The code gives its argument for 1, and the version's value for anything else.
  const change = await project.propose(version(2, { first: 1, second: 1, third: 2 }));
  expect(change).toMatchObject({ is: 'green', proof: { unproven: null } });
  expect(change.proof.summary).toMatch(/on the old code.*the old tests hold/);
  expect(wholeRuns(), 'a change').toBe(1);

  const idle = await project.propose(version(2, { first: 1, second: 1, third: 1 }));
  expect(idle).toMatchObject({ is: 'refused' });
});
