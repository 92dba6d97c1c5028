// What activities return to the workflow.
import type {
  FailingTests,
  Failure,
  FollowUp,
  FullFailure,
  ItemSummary,
  Loop,
  Origin,
  PlanChange,
  PullRequestReply,
  Rewrite,
  Work,
} from './loop.ts';
import type { Permission } from './plan.ts';
import type { Grants } from './settings.ts';
import type {
  AuditedClause,
  Charter,
  Checks,
  Evidence,
  ItemTrial,
  Mutants,
  Note,
  Proof,
  Ref,
  ReviewerTest,
  Trial,
} from './texts.ts';

export type Spent = { usage: Loop['usage']; contextTokens: number; startedAt: number; ms: number };

/** What an activity that threw knows of the error. */
export type ErrorDetails = {
  spent?: Spent | undefined;
  /** The machine is sound, so the error belongs to this job. */
  isLocal?: boolean;
  /** Trying the job again runs the agent again. */
  ranAgent?: boolean;
  /** It did not throw: its worker died or hung on every try. */
  crashed?: boolean;
};

/** `waitMs` is the time that the provider asked for, if it did. */
export type StoredSetback = {
  cause: 'limit' | 'outage' | 'budget' | 'owner';
  detail: Ref<string>;
  waitMs: number | null;
};

/** A pass that did not end goes on from its journal when it is next started. */
export type PassResult<Outcome> = { spent: Spent } & (
  | { is: 'ended'; outcome: Outcome }
  | { is: 'setback'; setback: StoredSetback }
  | { is: 'interrupted' }
);

/** The lines of a change that need permission, and the boundary that would cover them. */
export type MissingPermission = { evidence: Ref<Evidence[]>; wanted: Permission[] };

export type Proposal = {
  charter: Ref<Charter>;
  checks: Checks;
  items: ItemSummary[];
  decisions: { text: Ref<string>; options: string[]; recommended: string; items: string[] }[];
  signoffs: { permission: Permission; why: Ref<string> }[];
  /** Its ground rules differ from those of the plan before. */
  changesRules?: boolean;
};

export type Discovered =
  | { is: 'plan'; proposal: Proposal }
  /** The facts so far are in the note, for a fresh pass. */
  | { is: 'more'; note: Ref<Note> }
  | { is: 'failed'; note: Ref<Note>; why: Ref<string> };

export type RedGate = {
  gate: string;
  output: Ref<string>;
  tests: Ref<string[]> | null;
  builtBy: string | null;
};

export type TriedItem = { id: string; commit: string; trial: Ref<ItemTrial> };
/** `narrows`: the engine can run only those of its tests that a change affects. */
export type SlowGate = { gate: string; ms: number; narrows: boolean };

export type Tried =
  | {
      is: 'tried';
      report: Ref<Trial>;
      ms: number;
      gatesAtOnce: number;
      blind?: boolean;
      red: RedGate[];
      items?: TriedItem[];
      slow?: SlowGate[];
    }
  | { is: 'broken'; detail: Ref<string>; note: Ref<Note> };

export type Worked = {
  work: Work;
  note: Ref<Note>;
  /** The item's text, as the agent last heard it. */
  spec?: string | null;
  wrongFacts?: string[] | undefined;
} /** `against` the item's earlier work, the change is the `same`, or has only `repeated` lines of it. */ & (
  | { is: 'done'; missing: MissingPermission | null; against?: 'same' | 'repeated' | undefined }
  | { is: 'more'; changed: boolean; failure: Failure }
  | { is: 'ask'; text: Ref<string>; options: string[]; grant?: Grants; call?: string }
  /** `launchError` is what the agent's program printed, if it failed as soon as it started. */
  | { is: 'failed'; failure: Failure; launchError: Ref<string> | null }
);

export type Prechecked =
  /** `sendsBack`: mutants survived that a test could kill. */
  | { is: 'green'; mutants?: Ref<Mutants> | undefined; sendsBack?: boolean }
  | { is: 'red'; failure: Failure; withOthers: boolean };

export type Reviewed =
  /** `mutants` are the item's, with the reviewer's reasons for those that it showed to be harmless. */
  | { is: 'approved'; mutants?: Ref<Mutants> | undefined; reasons?: Ref<string> | undefined }
  /** `test` was handed in by the reviewer, and fails. */
  | { is: 'changes'; failure: Failure; test?: Ref<ReviewerTest> }
  /** Its objection was a test that passes, or does not load. */
  | { is: 'unfounded'; why: Ref<string> }
  | { is: 'silent'; failure: Failure };

export type Reflected = { is: 'reflected'; reflection: Ref<string> } | { is: 'silent' };

export type Split = { is: 'split'; parts: ItemSummary[] } | { is: 'silent' };

export type Audited = {
  is: 'audited';
  items: ItemSummary[];
  gaps: Ref<string[]> | null;
  clauses?: Ref<AuditedClause[]> | undefined;
};

export type Steered = { is: 'proposed'; change: PlanChange; summary: Ref<string> | null };

export type Replied = { is: 'replied' | 'failed'; text: Ref<string> };

export type Built = { is: 'built'; commit: string } | { is: 'conflict'; failure: Failure };

export type Verified =
  /**
   * `unproven` is what to tell the next pass, where a `change` has no proof. `unseen`: the gates do not run some of its
   * code. `unpinned`: mutants of it survive.
   */
  | {
      is: 'green';
      proof: Ref<Proof>;
      unproven: Failure | null;
      unseen?: boolean;
      unpinned?: boolean;
      needsOwner?: boolean;
      /** It changes no file. */
      isEmpty?: boolean;
    }
  /** `withOthers`: it fails only in combination with other changes, so the item is not to blame. */
  | { is: 'red'; failure: Failure; withOthers: boolean }
  | { is: 'needsPermission'; missing: MissingPermission };

/** `repair` is given if it is an item's check that failed, and has that check as its own. */
export type Delivered =
  { is: 'green' } | { is: 'red'; detail: Ref<string>; repair?: Pick<ItemSummary, 'title' | 'spec'> };

/** `redOnBase` did not count. `flakes` passed only on a rerun. */
export type FullyGated = {
  ms: number;
  failure: FullFailure | null;
  redOnBase: FailingTests[];
  flakes?: Ref<string[]>;
};

export type Bisected = Pick<Origin & { is: 'repair' }, 'detail' | 'culprit'>;

/** The owner has committed to the loop's branch, or else done something that takes a replay. */
export type BranchChange = { is: 'ahead'; head: string } | Rewrite;

/** `docs` is the doc set's new commit. `head` is where the loop's branch is, if the owner has made no `change` to it. */
export type Recorded = { docs: string; head?: string; change?: BranchChange };

export type Replayed = {
  tip: string;
  /** The new tip has the old one's tree, so the gates have nothing new to see. */
  sameFiles: boolean;
  /** Landed items whose commit changed. It is null if the owner removed it. */
  items: { id: string; commit: string | null; byOwner: boolean }[];
  /** The first commit that conflicted, and those after it. */
  pending: Work[];
};

/** What a pull request asks for, as one item. */
export type PullRequestWork = { answers: Omit<PullRequestReply, 'item'>[] } & (
  | { is: 'conflict'; commit: string }
  | { is: 'checks'; detail: Ref<string> }
  | { is: 'comments'; followUp: FollowUp }
);

/** What a poll, a push or a reply found on the pull request. */
export type PullRequestOutcome =
  | { is: 'ended'; state: 'merged' | 'closed' | 'rewritten'; head: string }
  /** Its branch is now at `head`. `isNew`: that has commits which the loop lacks. */
  | { is: 'moved'; head: string; isNew: boolean }
  /** `resolved` are the keys of comments that need no work, and `ignored` are people with no write access. */
  | { is: 'read'; work: PullRequestWork[]; resolved: string[]; ignored: string[] }
  | { is: 'replied'; key: string }
  | { is: 'limited'; error: string; until: number };
