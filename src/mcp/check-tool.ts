import { z } from 'zod';
import { type CheckResult, checkBranch } from '../client/check/check.ts';
import { checkoutStamp } from '../client/check/scope.ts';
import { Kind } from '../loop/schema/plan.ts';
import { verdictOf } from '../views/check/terminal.ts';
import { From, page, preview } from './result-size.ts';
import { optionalText, RepositoryInput, tool } from './tool.ts';

/** By their arguments and files: the checks whose result no call has returned yet. A check may outlast many calls. */
const running = new Map<string, Promise<CheckResult>>();
const closing = new AbortController();

export const stopChecks = (): void => closing.abort();

export const check = tool({
  title: 'Check a branch',
  description:
    "Verifies the current branch against its base, whoever wrote it: runs the tests in a sandbox, runs new tests on the old code and old tests on the new, tries mutants, and finds hollow work. It calls no model and changes nothing in the repository. Fix what is red, refused or unproven. What needs permission is the owner's to allow, in the terminal.",
  input: RepositoryInput.extend({
    base: optionalText('A branch or commit. Default: the nearest of main, master and the like.'),
    working: z.boolean().default(true).describe('Include uncommitted work.'),
    commits: z.boolean().default(false).describe('Check each commit, and not the branch as a whole.'),
    kind: Kind.exclude(['perf', 'study']).optional().describe('Sets the proof. Default: from the diff.'),
    from: From,
  }),
  annotations: { readOnlyHint: true, openWorldHint: true },
  whenLate:
    'The check is still running. Change no file, and call again with the same arguments for its result.',
  async act({ repository: cwd = process.cwd(), from, ...options }, { signal, onProgress }) {
    const key = JSON.stringify([cwd, options, await checkoutStamp(cwd)]);
    const checking =
      running.get(key) ??
      checkBranch({ cwd, ...options, committedOnly: true, signal: closing.signal, onProgress });
    running.set(key, checking);
    const result = await checking.finally(() => signal.aborted || running.delete(key));
    const { passed, base, head, gates, notes } = result;
    const changes = preview(result.changes.map(({ findings: _, ...change }) => change));
    const findings = result.changes.flatMap(({ commit, findings }) =>
      findings.map((one) => ({ commit, ...one })),
    );
    return {
      passed,
      verdict: verdictOf(result),
      base,
      head,
      gates,
      notes,
      changes,
      findings: page(findings, from),
    };
  },
});
