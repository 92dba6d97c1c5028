// What deserves the owner's time although the gates are green, most serious first. Every front end shows this one list.

import type { EditedTest } from '../../loop/schema/texts.ts';
import { whatSurvived } from '../../loop/state/mutants.ts';
import { permissionText } from '../../loop/status/question-text.ts';
import { listed, shortId } from '../../text.ts';
import type { ReviewedItem, ReviewFacts } from './review.ts';

/** `subject` is an item, a gate or a question. `line` is numbered as in the item's commit. */
export type Risk = {
  subject: string;
  text: string;
  path?: string | undefined;
  line?: number | undefined;
  /** The lines themselves, each as "-3: old" or "+3: new". */
  lines?: string | undefined;
};

/** `isMinor`: it is worth knowing, and no reason to hesitate. */
export type RiskGroup = { title: string; isMinor: boolean; entries: Risk[] };

export const OVERRULED = 'The reviewer objected twice, with tests that showed no fault.';

type OfItem = Omit<Risk, 'subject'>;

/** How an existing test changed: with permission or `freely`, and if with it, whether it kept its assertions. */
type TestEdit = 'assertions' | 'rest' | 'freely';

function editedTests(item: ReviewedItem, wanted: TestEdit): OfItem[] {
  const { editedTests, changedTests, signoffsUsed } = item;
  if (!editedTests) return wanted === 'assertions' ? changedTests.map((path) => ({ path, text: '' })) : [];
  // What the inspection asked about is added to a proof after its tests were marked.
  const asked = signoffsUsed.flatMap(({ rule, path }) => (rule === 'tests' ? [path] : []));
  const editOf = ({ permitted, oldPath, keepsAssertions }: EditedTest): TestEdit =>
    permitted || asked.includes(oldPath) ? (keepsAssertions ? 'rest' : 'assertions') : 'freely';
  return editedTests
    .filter((test) => editOf(test) === wanted)
    .map(({ path, line, name, removed, keepsAssertions, lines }) => {
      const what = name === null ? (removed ? 'the file' : 'the file, outside any test') : `"${name}"`;
      return {
        path,
        line: removed ? undefined : line,
        lines,
        text: `${removed ? 'removes' : 'changes'} ${what}${keepsAssertions ? ', but not its assertions' : ''}`,
      };
    });
}

function survivors({ mutants }: ReviewedItem, excused: boolean): OfItem[] {
  return (mutants?.survivors ?? [])
    .filter(({ excuse }) => Boolean(excuse) === excused)
    .map((one) => {
      const { path, line, excuse } = one;
      const what = whatSurvived(one);
      return { path, line, text: excuse ? `${what}. The reviewer says: ${excuse}` : what };
    });
}

function redGates({ status }: ReviewFacts): Risk[] {
  const full = status.fullGates?.last;
  return [
    ...(status.freshCheckoutGreen === false ? [{ subject: 'gates', text: 'red on a fresh checkout' }] : []),
    ...(full?.red ? [{ subject: full.red, text: `this full gate was red at ${shortId(full.commit)}` }] : []),
  ];
}

function unchecked({ status, unchecked, tipGates }: ReviewFacts): Risk[] {
  const hasGates = Object.keys(status.checks.gates).length > 0 || status.fullGates;
  return [
    ...(hasGates ? [] : [{ subject: 'gates', text: 'there are none' }]),
    ...unchecked.map(({ gate, tests }) => ({
      subject: gate,
      text: tests ? `red on the base, and ignored: ${listed(tests, 20)}` : 'this gate is off',
    })),
    ...tipGates.flatMap(({ name, tests }) =>
      tests?.passed === 0 ? [{ subject: name, text: 'no test passed in this gate' }] : [],
    ),
  ];
}

export function risksOf(findings: ReviewFacts): RiskGroup[] {
  const { status, items, notDone, clauses, decisions, fullRuns } = findings;
  const ofItems = (entriesOf: (item: ReviewedItem) => (OfItem | string)[]): Risk[] =>
    items.flatMap((item) =>
      entriesOf(item).map((entry) => ({
        subject: item.id,
        ...(typeof entry === 'string' ? { text: entry } : entry),
      })),
    );
  const serious: Record<string, Risk[]> = {
    'Red gates': redGates(findings),
    'Still missing, by the audit': status.gaps.map((text) => ({ subject: 'goal', text })),
    // Words that match no item prove nothing, so only the audit's findings are risks.
    'Parts of the goal that no item answers': clauses.flatMap(({ text, by, items }) =>
      by === 'audit' && items.length === 0 ? [{ subject: 'goal', text }] : [],
    ),
    'Existing tests that changed': [
      ...ofItems((item) => editedTests(item, 'assertions')),
      ...ofItems((item) => editedTests(item, 'rest')),
    ],
    Unproven: ofItems((item) => (item.unproven ? [item.unproven, ...survivors(item, false)] : [])),
    'Not checked': unchecked(findings),
    'Sign-offs used': ofItems(({ signoffsUsed, editedTests }) =>
      signoffsUsed.map(({ rule, path, why, lines }) => ({
        path,
        text: why ?? `with your permission to ${permissionText({ rule, paths: ['it'] })}`,
        // A test's lines are shown above.
        lines: rule === 'tests' && editedTests?.some((test) => test.oldPath === path) ? undefined : lines,
      })),
    ),
    'New suppressions': ofItems(({ suppressions }) => suppressions),
    "Landed without the reviewer's approval": ofItems(({ overruled }) => (overruled ? [OVERRULED] : [])),
    'Not done': notDone.map(({ id, state, title, removed }) => ({
      subject: id,
      text: `${removed ? 'you removed its commit' : state}: ${title}`,
    })),
    'Tests that passed only on a rerun': [
      ...ofItems(({ flakes }) => flakes),
      ...fullRuns.flatMap(({ commit, flakes }) => flakes.map((text) => ({ subject: shortId(commit), text }))),
    ],
    'Files that a gate rewrote, and that landed without those edits': ofItems(({ rewrites }) => rewrites),
  };
  const minor: Record<string, Risk[]> = {
    'Decided for you, by the recommended answer': decisions
      .filter(({ byDefault }) => byDefault)
      .map(({ id, question, answer }) => ({ subject: id, text: `${question} → ${answer}` })),
    'Tests that were edited, and needed no permission': ofItems((item) => editedTests(item, 'freely')),
    'Mutants that the reviewer found harmless': ofItems((item) => survivors(item, true)),
    'Warnings from before the work': status.items.flatMap(({ id, tried }) =>
      (tried?.warnings ?? []).map((text) => ({ subject: id, text })),
    ),
  };
  return Object.entries({ ...serious, ...minor }).flatMap(([title, entries]) =>
    entries.length > 0 ? [{ title, isMinor: title in minor, entries }] : [],
  );
}
