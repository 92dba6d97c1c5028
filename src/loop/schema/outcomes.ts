// What activities hand back to the workflow.

import type { Setback, Usage } from '../state/usage.ts';
import type { Failure, ItemSummary, PlanChange, Work } from './loop.ts';
import type { Permission } from './plan.ts';
import type { Grants } from './settings.ts';
import type { Charter, Checks, Evidence, Note, Proof, Ref, Trial } from './texts.ts';

export type Spent = { usage: Usage; contextTokens: number; startedAt: number; ms: number };

/** A pass that did not end goes on from its journal when it is next started. */
export type PassResult<Outcome> = { spent: Spent } & (
  | { is: 'ended'; outcome: Outcome }
  | { is: 'setback'; setback: Setback }
  | { is: 'interrupted' }
);

/** Leave that a change lacks: the lines to show, and the boundary that would cover them. */
export type MissingPermission = { evidence: Ref<Evidence[]>; wanted: Permission[] };

export type Proposal = {
  charter: Ref<Charter>;
  checks: Checks;
  items: ItemSummary[];
  decisions: { text: Ref<string>; options: string[]; recommended: string; items: string[] }[];
  signoffs: { leave: Permission; why: Ref<string> }[];
};

export type Discovered =
  | { is: 'plan'; proposal: Proposal }
  /** The facts so far are in the note, for a fresh pass. */
  | { is: 'more'; note: Ref<Note> }
  | { is: 'failed'; note: Ref<Note>; why: string };

export type RedGate = {
  gate: string;
  output: Ref<string>;
  tests: Ref<string[]> | null;
  builtBy: string | null;
};

export type Tried =
  | { is: 'tried'; trial: Ref<Trial>; ms: number; gatesAtOnce: number; red: RedGate[] }
  | { is: 'broken'; detail: string; note: Ref<Note> };

export type Worked = { work: Work; note: Ref<Note> } & (
  | { is: 'done'; wanting: MissingPermission | null }
  | { is: 'more'; changed: boolean; failure: Failure }
  | { is: 'ask'; text: Ref<string>; options: string[]; grant?: Grants; call?: string }
  /** `misfire` holds what the agent's program printed, if it failed as soon as it started. */
  | { is: 'failed'; failure: Failure; misfire: string | null }
);

export type Reviewed = { is: 'approved' } | { is: 'changes' | 'silent'; failure: Failure };

export type Reflected = { is: 'reflected'; reflection: Ref<string> } | { is: 'silent' };

export type Split = { is: 'split'; parts: ItemSummary[] } | { is: 'silent' };

export type Audited = { is: 'audited'; items: ItemSummary[]; gaps: Ref<string[]> | null };

export type Steered = { is: 'proposed'; change: PlanChange; summary: Ref<string> | null };

export type Replied = { is: 'replied'; text: Ref<string> } | { is: 'failed'; why: string };

export type Built = { is: 'built'; commit: string } | { is: 'conflict'; failure: Failure };

export type Verified =
  /** `unproven` is what to tell the next pass, where a `change` has no proof. */
  | { is: 'green'; proof: Ref<Proof>; unproven: Failure | null }
  | { is: 'red'; failure: Failure; inCompany: boolean }
  | { is: 'wanting'; wanting: MissingPermission };

export type Delivered = { is: 'green' } | { is: 'red'; detail: Ref<string> };

/** `ownerCommit` is the head of the loop's branch, if the owner has committed to it. */
export type Recorded = { revision: number; ownerCommit: string | null };
