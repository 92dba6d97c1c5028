import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Checks, Proof } from '../../loop/schema/texts.ts';
import type { GrantedPermissions } from '../../loop/state/permissions.ts';
import { type Subject, subjectOf } from './gate.ts';

/** Test names, by gate. */
export type KnownReds = Record<string, string[]>;

export type VerificationRequest = {
  candidate: string;
  parent: string;
  /** The change on its own base. */
  work: { base: string; commit: string };
  /** The old code: the parent, or an older commit for an item that was split. */
  proofBase: string;
  /** Null for a merge, which has only the gates to pass. */
  item: ItemSpec | null;
  checks: Checks;
  /** Differs from `checks` in a migration. */
  parentChecks: Checks;
  /** The gates were inferred from the change's own files, and cannot even start without them. */
  bringsGates?: boolean;
  knownReds: KnownReds;
  permission: GrantedPermissions;
  /** Given where the change was already proven on another parent. */
  proof: Proof | null;
};

/** A change on one parent: at its position in the merge queue, or alone on its own base. */
export type ChangeOnParent = Omit<VerificationRequest, 'candidate' | 'parent'> & {
  subject: Subject;
  parent: Subject;
};

export function changeOnParent(request: VerificationRequest, commit: string, parent: string): ChangeOnParent {
  const proofBase = request.proofBase === request.parent ? parent : request.proofBase;
  const subject = subjectOf(commit, request.checks);
  return { ...request, subject, parent: subjectOf(parent, request.parentChecks), proofBase };
}
