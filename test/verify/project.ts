// A small real project, with gates that leave a mark outside the workspace each time they run.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ItemSpec } from '../../src/loop/schema/plan.ts';
import { Settings } from '../../src/loop/schema/settings.ts';
import { ownerEnvironment } from '../../src/sandbox/policy/environment.ts';
import { measureBaseline } from '../../src/verify/baseline.ts';
import { verifyCandidate } from '../../src/verify/candidate.ts';
import { subjectOf } from '../../src/verify/gates/gate.ts';
import { GateRunner } from '../../src/verify/gates/runner.ts';
import { tryMutants } from '../../src/verify/mutation/mutants.ts';
import { makeRepository, temporaryFolder } from '../harness/git.ts';

/** A test runner in a few lines of shell: far quicker to start than any real one. Its tests are `t NAME COMMAND`. */
const RUNNER = `
n=0; red=0
t() { n=$((n+1)); if eval "$2"; then echo "ok $n - $1"; else echo "not ok $n - $1"; red=1; fi; }
skip() { n=$((n+1)); echo "ok $n - $1 # SKIP"; }
echo "TAP version 13"
. ./lib.sh
for file in test/*.sh; do if [ -f "$file" ]; then . "./$file"; fi; done
echo "1..$n"; exit $red
`;

export const ADD = 'add() { echo $(($1 + $2)); }\n';
export const DOUBLE = 'double() { echo $(($1 * 2)); }\n';
export const ADDS = `t adds '[ $(add 1 2) = 3 ]'\n`;
export const DOUBLES = `t doubles '[ "$(double 2)" = 4 ]'\n`;
export const CALCULATOR = { 'run.sh': RUNNER, 'lib.sh': ADD, 'test/add.sh': ADDS };
const TAP = { test: 'sh run.sh' };

export async function makeProject(
  files,
  { gates = TAP, fullGates = undefined, affected = [], setup = null, settings = {} } = {},
) {
  const made = await makeRepository(files);
  const outside = temporaryFolder();
  const parsed = Settings.parse({ sandbox: 'none', ...settings });
  const context = {
    repo: made.repo,
    settings: parsed,
    environment: ownerEnvironment(parsed, {}),
    grants: {},
    gateTimeoutMs: 600_000,
    signal: new AbortController().signal,
  };
  /** In a command, MARKS stands for a folder outside the workspace. */
  const placed = (command) => command?.replaceAll('MARKS', outside) ?? null;
  const allPlaced = (commands) =>
    Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, placed(command)]));
  const checksOf = (commands) => ({
    setup: placed(setup),
    gates: allPlaced(commands),
    ...(fullGates && { fullGates: allPlaced(fullGates), affected }),
  });
  const checks = checksOf(gates);

  const verify = (
    candidate,
    { item = {}, parent = made.base, permissions = [], approved = [], at = {}, ...rest } = {},
  ) =>
    verifyCandidate(
      { ...context, ...at },
      {
        candidate,
        parent,
        work: { base: parent, commit: candidate },
        proofBase: parent,
        item: item && ItemSpec.parse({ id: 'A', title: 'A change', ...item }),
        checks: item?.gates ? checksOf({ ...gates, ...item.gates }) : checks,
        parentChecks: checks,
        knownReds: {},
        permission: { permissions, approved },
        proof: null,
        ...rest,
      },
    );
  return {
    ...made,
    context,
    checks,
    outside,
    verify,
    /** Commits `changes` on the base, or on `options.parent`, and verifies that. */
    propose: async (changes, options = {}) =>
      verify(await made.commit(changes, { parent: options.parent ?? made.base }), options),
    /** Commits `changes` on the base, and tries mutants of them. */
    async mutate(changes, { kind = 'change', ...rest } = {}) {
      const subject = subjectOf(await made.commit(changes, { parent: made.base }), checks);
      await using runner = new GateRunner(context, 'gate');
      return await tryMutants({ runner, subject, base: made.base, kind, ...rest });
    },
    baseline: () => measureBaseline(context, { commit: made.base, checks }),
    marks: (name) =>
      existsSync(join(outside, name))
        ? readFileSync(join(outside, name), 'utf8').split('\n').slice(0, -1)
        : [],
  };
}

export const chore = { item: { kind: 'chore' } };
