// Runs rewritten code against some tests, and says what their result shows.

import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { without } from '../../lists.ts';
import { commitFiles } from '../../repo/commits.ts';
import { knownFlakes } from '../gates/flakes.ts';
import {
  failuresOf,
  type Gate,
  type GateResult,
  namedAmong,
  type Subject,
  WHOLE_GATE,
} from '../gates/gate.ts';
import { mayBuild } from '../gates/purpose.ts';
import type { GateRunner } from '../gates/runner.ts';
import { testNames } from '../reports/report.ts';
import { C_WORDS } from '../syntax/mutation.ts';
import type { Site, Statement } from './candidates.ts';
import { type Replacement, rewritten } from './replacements.ts';
import { type Includer, letBuildAge, withOwnSize } from './stale-builds.ts';

/** `unbuilt`: a compiler or a linter refused it, which shows nothing about the tests. */
export type MutantOutcome = 'killed' | 'survived' | 'unbuilt';

const BUILD_ERROR =
  /\berror TS\d+|\bTS\d{4}:|\berror\[E\d+\]|could not compile|COMPILATION ERROR|Compilation fail|\[(build|setup) failed\]|\.\w+:\d+:\d+: (fatal )?error:|\.java:\d+: error:|undefined reference to|Transform failed|\b(Syntax|Indentation)Error\b.*(Unexpected|invalid syntax|indent)/;
const LINT_ERROR =
  /✖ \d+ problem|^ +✖ +\d+:\d+|\.py:\d+:\d+: [A-Z]+\d+|standard: |[Cc]ode style|would (be )?reformat|gofmt|rustfmt|^Diff in |clang-format|[Cc]heckstyle|[Ss]potless/m;

const isRefused = ({ end, output, report }: GateResult) =>
  end === 'setup' || BUILD_ERROR.test(output) || (!report && LINT_ERROR.test(output));

/** How a gate does on code that behaves as the change does. A mutant is killed only by what does not fail there. */
type Control = {
  failures: string[];
  ms: number;
  /** Whether its probes worked, and whether a comment may be added. */
  edits: 'probes' | 'comments' | 'none';
};

export const insertBefore = (site: Site, statement: string): Replacement => ({
  ...site,
  template: (site.file.syntax.words ?? C_WORDS).after(statement.replaceAll('$', '$$$$')),
});

type RunsOptions = {
  runner: GateRunner;
  subject: Subject;
  /** The statements to watch, and all the places that may be mutated. */
  statements: Statement[];
  sites: Site[];
  includers: Includer[];
  knownReds: string[];
  gatesMs: number;
};

export class MutantRuns {
  /** A gate failed for a mere comment. */
  readsSource = false;
  readonly #setting: RunsOptions;
  readonly #controls = new Map<Gate, Control | null>();
  readonly #prefix = `reached-${randomUUID().slice(0, 8)}-`;
  #folder: string | undefined;
  #count = 0;

  constructor(setting: RunsOptions) {
    this.#setting = setting;
  }

  /** The statements that have run so far, once `scope` has too. Null if that cannot be told. */
  async reached(scope: Gate[]): Promise<Statement[] | null> {
    const controls = await this.controls(scope);
    if (!this.#folder || controls.some(({ edits }) => edits !== 'probes')) return null;
    const marks = new Set(await readdir(this.#folder));
    return this.#setting.statements.filter((_, id) => marks.has(this.#prefix + id));
  }

  /** Those of the gates that can judge a mutant. */
  async controls(scope: Gate[]): Promise<Control[]> {
    const controls: (Control | null)[] = [];
    for (const gate of scope) controls.push(await this.#control(gate));
    return controls.filter((control) => control !== null);
  }

  /** Null if no gate in the scope can tell. */
  async verdict(scope: Gate[], rewrites: Replacement[]): Promise<MutantOutcome | null> {
    let verdict: MutantOutcome | null = null;
    for (const gate of scope) {
      const known = this.#controls.get(gate);
      if (known === null) continue;
      // A hang is a kill, so the limit leaves room for a busy machine.
      const limit = (known?.ms ?? this.#setting.gatesMs) * 4 + 3000;
      const result = await this.#run(gate, rewrites, known?.edits === 'none' ? [] : rewrites, limit);
      // A green needs no control.
      const control = result.green ? known : await this.#control(gate);
      if (control === null) continue;
      if (!known && (control?.edits === 'none' || result.end === 'timeout'))
        return this.verdict(scope, rewrites);
      if (isRefused(result)) return 'unbuilt';
      if (without(failuresOf(result), control?.failures ?? []).length > 0) return 'killed';
      verdict = 'survived';
    }
    return verdict;
  }

  async #control(gate: Gate): Promise<Control | null> {
    if (!this.#controls.has(gate)) this.#controls.set(gate, await this.#findControl(gate));
    return this.#controls.get(gate) ?? null;
  }

  /** Tries the code with probes, then with comments alone, and then as it is, until nothing unexpected fails. */
  async #findControl(gate: Gate): Promise<Control | null> {
    const { runner, subject, statements, sites, knownReds } = this.#setting;
    const flakes = await knownFlakes(runner.context.repo, gate, subject.commit);
    const excused = namedAmong([...knownReds, ...flakes]);
    const isSound = (result: GateResult) => failuresOf(result).every((name) => excused.includes(name));
    const control = (result: GateResult, edits: Control['edits']): Control | null => {
      const ranNothing = result.report && testNames(result.report, 'passed').length === 0;
      return ranNothing ? null : { failures: [...failuresOf(result), ...excused], ms: result.ms, edits };
    };
    this.#folder ??= (await runner.workbenchAt(subject)).shell.temp;
    const probes = statements.map((statement, id) => {
      const { syntax, path } = statement.file;
      const mark = JSON.stringify(join(this.#folder ?? '', this.#prefix + id));
      return insertBefore(statement, syntax.probe(mark, id, path));
    });
    const probed = await this.#run(gate, probes, sites);
    if (isSound(probed)) return control(probed, 'probes');
    const commented = probes.length > 0 ? await this.#run(gate, [], sites) : probed;
    if (isSound(commented)) return control(commented, 'comments');
    const plain = await this.#run(gate, [], []);
    if (failuresOf(plain).includes(WHOLE_GATE)) return null;
    if (isRefused(commented)) return control(plain, 'none');
    // A test that fails for a comment pins the text, not what it does.
    this.readsSource ||= without(failuresOf(commented), failuresOf(plain)).length > 0;
    if (!isSound(plain) || failuresOf(commented).includes(WHOLE_GATE)) return null;
    return { failures: [...failuresOf(commented), ...excused], ms: commented.ms, edits: 'comments' };
  }

  async #run(gate: Gate, rewrites: Replacement[], repeated: Site[], limit = Infinity): Promise<GateResult> {
    const { runner, subject, includers } = this.#setting;
    const { repo, gateTimeoutMs } = runner.context;
    const own = rewritten(rewrites, repeated);
    const files = [...own, ...includers.filter(({ path }) => own.every((file) => file.path !== path))];
    const run = this.#count++;
    // With no comments allowed, a formatter is watching.
    const sized =
      repeated.length > 0 ? files.map((file) => ({ ...file, text: withOwnSize(file.text, run) })) : own;
    const commit = await commitFiles(repo, subject.commit, sized, 'Mutate the changed code');
    const mutated = { ...subject, commit };
    const timeoutMs = Math.ceil(Math.min(limit, gateTimeoutMs));
    const result = await runner.rerun(mutated, { ...gate, timeoutMs });
    await letBuildAge(own.map(({ path }) => path));
    // After a failed build, the tests ran what an earlier one left.
    for (const builder of subject.gates.filter(mayBuild)) {
      if (builder.name === gate.name) break;
      const built = await runner.stored(mutated, builder);
      if (built && !built.green && isRefused(built)) return { ...built, end: 'setup', report: null };
    }
    return result;
  }
}
