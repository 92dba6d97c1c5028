// A brief has a budget, so that context does not grow with the loop. Stable sections come first, for caches.
import { rankedBy } from '../../lists.ts';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Charter, Checks } from '../../loop/schema/texts.ts';
import { withId } from '../../loop/state/facts.ts';
import { gatesText } from '../../loop/status/question-text.ts';
import { bullets, clip, fenced } from '../../text.ts';
import type { ReportTool, Role } from '../pass/agent.ts';
import { prompt, type RoleSpec } from './prompts.ts';

/** For a model whose window is not known, and the least that a window of three times this gets. */
const USUAL_TOKENS = 12_000;
const MAX_TOKENS = 40_000;
const CHARACTERS_PER_TOKEN = 3.5;

/** A section with no `weight` is never cut. The others share what is left of the budget, by weight. */
export type BriefSection = {
  title: string;
  body: string;
  weight?: number;
  fence?: boolean;
  /** Gives the body in at most this many characters. By default its middle is left out. */
  cut?(room: number): string;
};

/** What every role is told. */
export type Background = {
  charter: Charter;
  /** From the AGENTS.md and CLAUDE.md at the repository's root, and from those in the folders at hand. */
  repoInstructions: { root: string; nested: string };
  checks: Checks;
  /** The paths of sibling repositories. */
  context?: string[] | undefined;
  verdicts: { about: string; question: string; said: string }[];
  contextWindow: number | undefined;
};

/** In characters: a third of a small window, a fifth of a large one, and never more than MAX_TOKENS. */
export function briefBudget({ contextWindow: window }: Pick<Background, 'contextWindow'>): number {
  const tokens = window ? Math.min(window / 3, Math.max(USUAL_TOKENS, window / 5), MAX_TOKENS) : USUAL_TOKENS;
  return Math.floor(tokens * CHARACTERS_PER_TOKEN);
}

/** Divides `room` by weight. Those that need least go first, and leave the rest of their share to the others. */
export function shareOut(wanted: { length: number; weight: number }[], room: number): number[] {
  const shares = wanted.map(() => 0);
  let left = room;
  let weights = wanted.reduce((sum, { weight }) => sum + weight, 0);
  for (const [at, { length, weight }] of rankedBy(
    [...wanted.entries()],
    ([, one]) => -one.length / one.weight,
  )) {
    const share = Math.min(length, Math.floor(left * (weight / weights)));
    shares[at] = share;
    left -= share;
    weights -= weight;
  }
  return shares;
}

export function compileBrief(background: Background, sections: BriefSection[]): string {
  const present = sections.filter(({ body }) => body.trim() !== '');
  const budget = briefBudget(background);
  const whole = present.reduce((sum, { body, weight }) => sum + (weight ? 0 : body.length), 0);
  const flexible = present.filter(({ weight }) => weight);
  const wanted = flexible.map(({ body, weight = 1 }) => ({ length: body.length, weight }));
  const shares = shareOut(wanted, Math.max(budget - whole, budget / 4));
  return present
    .map((section) => {
      const { body, cut = (room) => clip(body, room) } = section;
      const share = shares[flexible.indexOf(section)] ?? body.length;
      return sectionText({ ...section, body: share < body.length ? cut(share) : body });
    })
    .join('\n\n');
}

export const sectionText = ({ title, body, fence }: BriefSection): string =>
  `## ${title}\n${fence ? fenced(body.trim()) : body.trim()}`;

/** A read-only role, whose brief is the background followed by `sections`. */
export function readOnlyRole<Report>(
  role: Role,
  reportTools: ReportTool<Report>[],
  background: Background,
  sections: BriefSection[],
): RoleSpec<Report> {
  const brief = compileBrief(background, [...backgroundSections(background), ...sections]);
  return { role, access: 'read', brief, reportTools };
}

export const verdictText = ({ about, question, said }: Background['verdicts'][number]): string =>
  `${about}${clip(question, 600)}\n  Owner: ${said}`;

const wordsOf = (text: string): Set<string> => new Set(text.toLowerCase().match(/[\p{L}\p{N}_]{4,}/gu));

/** The facts that share most words with `subject`, each with its id. */
export function relevantFacts(subject: string, facts: string[], most: number): string {
  const words = wordsOf(subject);
  const shared = (fact: string) => [...wordsOf(fact)].filter((word) => words.has(word)).length;
  return bullets(rankedBy(facts, shared).slice(0, most).map(withId));
}

export function backgroundSections(background: Background): BriefSection[] {
  const { charter, repoInstructions, checks, context = [], verdicts } = background;
  const siblings = context.length > 0 ? `${bullets(context)}\n${prompt('context')}` : '';
  return [
    { title: 'Goal of the whole loop', body: charter.goal, weight: 3 },
    { title: 'The folder in which the owner started the loop', body: charter.folder ?? '' },
    { title: "The owner's document", body: charter.document ?? '', weight: 3, fence: true },
    { title: 'Ground rules', body: bullets(charter.groundRules), weight: 2 },
    { title: "The repository's own instructions", body: repoInstructions.root, weight: 3 },
    { title: 'Gates', body: bullets(gatesText(checks.gates)) },
    {
      title: 'Full gates: slow, and run later by the engine. Run only single tests of them',
      body: bullets(gatesText(checks.fullGates ?? {})),
    },
    { title: 'Beside this repository', body: siblings },
    { title: "The owner's verdicts", body: bullets(verdicts.map(verdictText)), weight: 8 },
    { title: 'Instructions for single folders', body: repoInstructions.nested, weight: 3 },
  ];
}

export function itemSection({ id, title, kind, details, reads, check, ...item }: ItemSpec): BriefSection {
  const lines = [
    details,
    `Kind: ${kind}`,
    reads.length > 0 && `Read first: ${reads.join(', ')}`,
    check && `Check, which must pass: ${check}`,
    item.sameOutput && `Its output must not change: ${item.sameOutput}`,
    item.benchmark && `Benchmark, which must run ${item.gain}× as fast: ${item.benchmark}`,
  ];
  return { title: `Item ${id}: ${title.replace(/\s+/g, ' ')}`, body: lines.filter(Boolean).join('\n') };
}

/** The character limit for one excerpt or page: `most`, or less in a small context window. */
export const charBudget = (most: number, { contextWindow }: Background): number =>
  contextWindow ? Math.min(most, contextWindow / 2) : most;

export type Attempt = { isReview?: boolean; detail: string; reflection: string | null };

/** Shows the last failure in full, and only the lessons of earlier ones. */
export function attemptSections(attempts: Attempt[]): BriefSection[] {
  const lessons = attempts.flatMap(({ detail, reflection }, index) =>
    reflection ? [reflection] : index < attempts.length - 1 ? [clip(detail, 300)] : [],
  );
  const last = attempts.at(-1)?.detail ?? '';
  return [
    { title: 'From earlier attempts', body: bullets([...new Set(lessons)]), weight: 2 },
    { title: 'Why the last attempt did not land', body: last, weight: 6, fence: true },
  ];
}
