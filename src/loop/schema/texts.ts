// Texts that are too long or too private for the workflow. Each is a JSON blob in the engine's repository, and the
// workflow holds only its object id.
import type { Violation } from './plan.ts';
import type { Gates } from './settings.ts';

/** The id of a stored `T`. */
export type Ref<T> = string & { readonly refersTo?: T };

export type Read = <T>(ref: Ref<T>) => T;

/** The goal, and what discovery made of it. */
export type Charter = {
  goal: string;
  /** The owner's spec, or what their backlog says outside its items. */
  document?: string | undefined;
  /** Where the loop was started, if that was below the repository's root. */
  folder?: string | undefined;
  report: string;
  groundRules: string[];
  facts: string[];
  /** The ids of the facts that discovery found to be wrong. */
  wrongFacts?: string[];
  /** What discovery saw outside the goal, for the owner. */
  noticed?: string[];
  /** What discovery handed in beside the items, which a revision starts from. */
  plan?: Record<string, unknown>;
};

/** The GitHub issues that a loop was made from: the `search` that found them, if one did, and each item's URL. */
export type IssueSource = { search: string | null; urls: Record<string, string> };

/** The commands that a tree must pass. */
export type Checks = {
  setup: string | null;
  gates: Gates;
  format?: string | undefined;
  /** Absent where there are none. */
  fullGates?: Gates | undefined;
  /** The full gates of which each item runs the tests that its change affects. */
  affected?: string[] | undefined;
};

export type GateBaseline = {
  name: string;
  command: string;
  green: boolean;
  ms: number;
  cpuMs: number;
  /** Null where the gate gave no complete report with test names. */
  tests: { passed: number; skipped: number; red: string[] } | null;
  /** The relevant part of a red gate's output. */
  output: string;
  /** Tests that failed in one run on the base and passed in another. */
  flaky?: string[];
  /** Tracked files that the gate changed. */
  rewrote?: string[] | undefined;
};

/** A hook or the formatter, as it ran on the base. `cannotRun`: it lacks something, and did not judge the change. */
export type HookBaseline = Pick<GateBaseline, 'name' | 'command' | 'green' | 'ms' | 'output'> & {
  cannotRun: boolean;
};

/** How the repository words its commits. */
export type Convention = {
  /** A subject, such as "{type}({area}): {text}" or "[{ticket}] {text}". */
  template: string;
  /** Whether the text starts with a capital. Absent where there is no habit. */
  capital?: boolean | undefined;
  /** The letters with which its tickets start. */
  project?: string | undefined;
  signOff: boolean;
  wraps: boolean;
  examples: string[];
  /** What the commit-msg hook said of a message in the log's own style. */
  hookSaid?: string;
};

/** Set-up and the gates, as they ran on the base. No gate runs after a red set-up. */
export type Baseline = {
  commit: string;
  setup: { command: string; green: boolean; ms: number; output: string } | null;
  gates: GateBaseline[];
  /** Absent where there is no code to break, or no gate that could go red. */
  canaries?: Canaries | undefined;
};

/** What breaking the project's code on purpose showed. */
export type Canaries = {
  /** A gate went red because it ran broken code. */
  seen: boolean;
  /** The project has tests and a gate that should run them, yet no broken code ran: the commands are probably wrong. */
  blind: boolean;
  /** Set-up installs a copy of the project, so it runs again for every change. */
  setupCopies: boolean;
  /** Which code the gates were not seen to run, and what to check. */
  warning: string | null;
};

/** What was tried before the sign-off round. `price` is in US dollars for a million tokens. */
export type Trial = {
  baseline: Baseline;
  /** A fingerprint of the commit, the commands and the settings. A revised plan with the same one is not tried again. */
  key?: string;
  /** Absent in a trial of release 0.2.0. */
  commits?: { convention: Convention; hasHooks: boolean; hooks: HookBaseline[] };
  /** Present where red is no surprise: the base has no code, or an item is to make a gate pass. */
  expectedRed?: { isEmpty: boolean; builtBy: Record<string, string> };
  model: string | null;
  price: { input: number; cachedInput: number; output: number; isAssumed?: boolean } | null;
  /** Who pays for the model's calls. Absent where that is not known. */
  billing?: Billing | undefined;
  /** Present if the settings name a reviewer. */
  reviewer?: Pick<Trial, 'model' | 'price' | 'billing'>;
};

/** What an item's own commands showed before any work on it. `inputs` are the files of theirs that it may not change. */
export type ItemTrial = { warnings: string[]; inputs: string[] };

/** `words` follow the agent's name, as in "on your subscription". */
export type Billing = { subscription: boolean; words: string };

/** A violation with the lines that cause it, for the owner to judge. */
export type Evidence = Violation & { why: string; lines: string };

/** An item's commit message before the convention is applied. `title` is the item's when it was written. */
export type CommitWords = { title: string; subject: string; body: string };

/** What a pass said at its end. */
export type Note = { summary: string; facts: string[]; noticed: string[]; words?: CommitWords | undefined };

/** A remark on work that has landed. With no `path` it is on the whole change. */
export type Comment = {
  words: string;
  commit?: string | undefined;
  path?: string | undefined;
  lines?: [first: number, last: number] | undefined;
  /** `old`: the lines are numbered as in the commit's parent. */
  side?: 'old' | 'new' | undefined;
  /** What those lines say. */
  code?: string | undefined;
  /** Absent for the owner. */
  author?: string | undefined;
};

/** A failing test that a reviewer handed in, as a new file. `names` are its tests, where the gate gives names. */
export type ReviewerTest = { path: string; text: string; names: string[] };

/** A mutant that no test noticed. `excuse` is the reviewer's reason why it is equivalent or trivial. */
export type Survivor = {
  path: string;
  line: number;
  original: string;
  mutated: string;
  /** No test even runs the line. */
  unreached: boolean;
  excuse?: string | undefined;
};

/** What mutating the changed lines showed. */
export type Mutants = {
  killed: number;
  survivors: Survivor[];
  /** Changed functions that there was no time for, although others got mutants. */
  untried?: number;
  movedLines: number;
  /** Why no mutant was tried although code changed. */
  notShown: string | null;
  /** Why the change is unproven even if it has no survivor. */
  unproven: string | null;
};

/** A comment or an attribute that silences a linter, a type checker or coverage. */
export type Suppression = { path: string; line: number; text: string };

/** `name` is null for a whole file, or for what lies outside its tests. */
export type TestPlace = { path: string; line?: number | undefined; name: string | null };

/** An existing test, helper or fixture that a change alters. Unless it was `permitted` to, its old version still holds. */
export type EditedTest = TestPlace & {
  oldPath: string;
  removed?: boolean;
  /** It still has every assertion that it had, word for word. */
  keepsAssertions?: boolean;
  permitted: boolean;
  lines: string;
};

/** A gate or an item's check, as it ran on a commit that landed. `tests` is null where it named none. */
export type GateRecord = {
  name: string;
  command: string;
  ms: number;
  tests: { passed: number; skipped: number; failed: number } | null;
  /** The end of it. */
  output: string;
};

/** A part of the goal, as the audit quoted it, with the items and the tests that it found to answer it. */
export type AuditedClause = { quote: string; items: string[]; tests: string[] };

/** What the engine established about a change, beyond green gates. */
export type Proof = {
  /** One line, such as "2 new tests fail on the old code". */
  summary: string;
  /** Why there is no proof, where there is none. */
  unproven: string | null;
  /** The part of `unproven` that says which changed code the gates were not seen to run. */
  unseen?: string;
  /** The part of `unproven` that names the lines whose mutants survive. */
  unpinned?: string | undefined;
  mutants?: Mutants;
  /** A benchmark's ratio, with its spread. */
  speedup?: string;
  /** No further pass could supply the missing proof. */
  needsOwner?: boolean;
  /** The files in which an existing test changed. `editedTests` has the details, except in a proof of release 0.2.0. */
  changedTests: string[];
  editedTests?: EditedTest[];
  /** The tests that it adds, or makes check more. */
  newTests?: TestPlace[];
  permissionsUsed: (Violation & Partial<Evidence>)[];
  runs?: GateRecord[];
  flakes: string[];
  /** The gates that ran on its commit. Absent in a proof of release 0.2.0. */
  gates?: string[];
  /** Each gate that changed tracked files, with those files. */
  rewrites?: string[];
  /** Those that the change adds. */
  suppressions?: Suppression[];
};
