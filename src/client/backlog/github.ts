// Imports GitHub issues. Anyone may have written one, so its text is fenced, and hidden content is removed.
import { z } from 'zod';
import { promptLine } from '../../agents/roles/prompts.ts';
import { UserError } from '../../errors.ts';
import { plain } from '../../home/plain-text.ts';
import { MOST_ITEMS } from '../../loop/state/graph.ts';
import { clip, fenced, listed } from '../../text.ts';
import { gh } from '../gh.ts';
import { type Backlog, backlogOf, paragraphs } from './imported-work.ts';

const FIELDS = '--json=number,title,body,state,url';
/** GitHub's search returns at most this many, and gh truncates silently. */
const MAX_SEARCH_RESULTS = 1000;
/** Fits an item's details even with the longest possible fence. */
const MAX_BODY_LENGTH = 40_000;

const Issue = z.object({
  number: z.int().positive(),
  title: z.string(),
  body: z.string().default(''),
  state: z.string().default('OPEN'),
});
export const Issues = z.array(Issue);

const ADDRESS = /^https:\/\/([\w.-]+\/[\w.-]+\/[\w.-]+)\/issues(?:\/(\d+))?\/?(?:\?([^#]*))?(?:#.*)?$/;

/** Null if `from` names no issues. */
export async function fetchIssues(cwd: string, from: string): Promise<Backlog | null> {
  const [isAddress, repository, number, query] = ADDRESS.exec(from) ?? [];
  const [isNamed, words = ''] = /^github(?::(.*))?$/is.exec(from) ?? [];
  if (!isAddress && !isNamed) return null;
  const search = (new URLSearchParams(query).get('q') ?? words).trim();
  const numbers = number ? [number] : /^[#\d,\s]+$/.test(search) ? search.match(/\d+/g) : null;
  const ask = (...args: string[]) =>
    gh(cwd, ['issue', ...args, FIELDS, ...(repository ? [`--repo=${repository}`] : [])]);

  const answers: string[] = [];
  for (const wanted of new Set(numbers)) answers.push(await ask('view', wanted));
  const listing = ['list', '--state=open', `--limit=${MOST_ITEMS + 1}`];
  if (search) listing.push(`--search=${search}`);
  const issues = parsed(numbers ? `[${answers.join()}]` : await ask(...listing));
  if (issues.length > MOST_ITEMS || (search && issues.length >= MAX_SEARCH_RESULTS)) {
    const advice = 'Narrow it, as in --from "github:label:ready".';
    throw new UserError(`${from} finds more issues than can be taken at once. ${advice}`);
  }
  return backlogOfIssues(from, issues);
}

function parsed(json: string): z.infer<typeof Issues> {
  try {
    return Issues.parse(JSON.parse(json));
  } catch (cause) {
    const advice = 'Check that "gh issue list --json title" works here.';
    throw new UserError(`gh did not print issues as JSON. ${advice}`, { cause });
  }
}

/** Oldest first. */
export function backlogOfIssues(name: string, issues: z.infer<typeof Issues>): Backlog {
  const entries = issues
    .toSorted((a, b) => a.number - b.number)
    .map(({ number, title, body, state }) => ({
      id: `GH-${number}`,
      title: visible(title).trim() || `Issue ${number}`,
      details: paragraphs(promptLine('origins', 'issue'), quoted(body)),
      done: state.toUpperCase() !== 'OPEN',
      error: (message: string) => new UserError(`Issue ${number}: ${message}`),
    }));
  const open = entries.filter(({ done }) => !done).map(({ id }) => id.slice('GH-'.length));
  const goal = `Resolve GitHub ${open.length === 1 ? 'issue' : 'issues'} ${listed(open)}`;
  return backlogOf(name, entries, { format: 'GitHub issues', goal, document: '' });
}

const visible = (text: string): string => plain(text).replace(/\p{Default_Ignorable_Code_Point}/gu, '');

function quoted(body: string): string {
  const shown = visible(body)
    .replace(/<!--[\s\S]*?(?:-->|$)/g, '')
    .replace(/`{100,}/g, '```')
    .trim();
  return shown && fenced(clip(shown, MAX_BODY_LENGTH));
}
