// What each kind of item may change, and how it is proven. A new kind is a row here, plus any new proof that it names.
// Plain data, because the workflow bundle imports it.
import type { Kind } from '../schema/plan.ts';

/**
 * A proof that only some kinds get. Every commit must also pass the gates and the old tests, and lose no test.
 * `fails-on-old-code`: a new test, the item's check or a gate fails without the change.
 */
export type ProofName = 'fails-on-old-code';

type KindRules = {
  /** `tests`: it must add tests, and may change nothing else but the files that build and run them. */
  mayChange: 'anything' | 'tests' | 'nothing';
  /** Whether it ends in a commit. */
  lands: boolean;
  proofs: ProofName[];
  /** Whether it is expected to come with tests, so that a project with no gates must gain a way to run them. */
  bringsTests: boolean;
  /** Whether tests and their build files may follow code that moves, without counting as edited tests. */
  mayMoveTests: boolean;
  /** Whether it may leave placeholder bodies, if its title asks for stubs. */
  mayAddStubs: boolean;
  /** What the kind asks of a change. Completes the sentence "Its kind is …, so …". */
  demand: string;
  /** The kind to suggest when the work does not fit this one. */
  alternative: Kind;
};

export const KINDS: Record<Kind, KindRules> = {
  change: {
    mayChange: 'anything',
    lands: true,
    proofs: ['fails-on-old-code'],
    bringsTests: true,
    mayMoveTests: false,
    mayAddStubs: false,
    demand: 'a test or its check must fail without it',
    alternative: 'chore',
  },
  refactor: {
    mayChange: 'anything',
    lands: true,
    proofs: [],
    bringsTests: false,
    mayMoveTests: true,
    mayAddStubs: false,
    demand: 'the old tests must hold as they are',
    alternative: 'change',
  },
  // Its benchmark is measured after all other proofs.
  perf: {
    mayChange: 'anything',
    lands: true,
    proofs: [],
    bringsTests: false,
    mayMoveTests: false,
    mayAddStubs: false,
    demand: 'its benchmark must show the gain that it names',
    alternative: 'refactor',
  },
  test: {
    mayChange: 'tests',
    lands: true,
    proofs: [],
    bringsTests: true,
    mayMoveTests: false,
    mayAddStubs: false,
    demand: 'it may only add tests',
    alternative: 'change',
  },
  chore: {
    mayChange: 'anything',
    lands: true,
    proofs: [],
    bringsTests: false,
    mayMoveTests: false,
    mayAddStubs: true,
    demand: 'it must change a file',
    alternative: 'study',
  },
  study: {
    mayChange: 'nothing',
    lands: false,
    proofs: [],
    bringsTests: false,
    mayMoveTests: false,
    mayAddStubs: false,
    demand: 'it may change no file',
    alternative: 'chore',
  },
};
