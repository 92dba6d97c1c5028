// An item's commit message: in the repository's convention, and as the owner's hooks leave it.
import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Convention } from '../../loop/schema/texts.ts';
import type { Hook } from '../../repo/checkout/hooks.ts';
import { itemMessage, withItemTrailers } from '../../repo/commits.ts';
import { changedFiles } from '../../repo/diff.ts';
import { git } from '../../repo/git/run.ts';
import type { Repository } from '../../repo/repository.ts';
import { paragraphs, shortened } from '../../text.ts';
import { runHook, type Staged } from '../gates/hooks.ts';
import type { GateRunner } from '../gates/runner.ts';
import { commonest, conform, type Parts, parseSubject, ticketIn, typeOf, wrapped } from './convention.ts';

const MOST_PATHS = 50;

export type Draft = {
  loop: string;
  item: ItemSpec;
  subject: string;
  body: string;
  convention: Convention;
  /** Where else a ticket may be named: the goal and the base branch. */
  mentions: string[];
};

/** The area that the log gives to these files, or else their folder. */
async function areaOf(repo: Repository, base: string, paths: string[]): Promise<string> {
  const log = [
    'log',
    '--no-merges',
    '--max-count=20',
    '--format=%s',
    base,
    '--',
    ...paths.slice(0, MOST_PATHS),
  ];
  const subjects = paths.length > 0 ? (await git(repo, log)).text.split('\n') : [];
  const named = subjects.flatMap((subject) => parseSubject(subject).area ?? []);
  const folders = paths.map((path) =>
    path.replace(/^((src|lib|packages|pkg|internal|crates|apps|tests?)\/)*\.?([^./]*).*$/s, '$3'),
  );
  return commonest(named) ?? (commonest(folders)?.toLowerCase() || 'all');
}

export function compose(repo: Repository, draft: Draft, parts: Parts, longest = Infinity): string {
  const { loop, item, convention } = draft;
  const whole = conform(convention, draft.subject.replace(/\s+/g, ' '), parts);
  const subject = whole.length > longest ? shortened(whole, longest).replace(/[\s,.;:]*…$/, '') : whole;
  const body = paragraphs(subject !== whole && draft.subject, draft.body);
  const signedOffBy = convention.signOff ? `${repo.author.name} <${repo.author.email}>` : undefined;
  return itemMessage({
    loop,
    item: item.id,
    subject,
    body: convention.wraps ? wrapped(body) : body,
    signedOffBy,
  });
}

/** The message, and then other wordings of it for a hook that refuses the first. */
export async function wordings(
  repo: Repository,
  draft: Draft,
  { subject, parent }: Staged,
): Promise<string[]> {
  const { item, convention } = draft;
  const needsPaths = /\{(type|TYPE|emoji|area)\}/.test(convention.template);
  const paths = needsPaths ? (await changedFiles(repo, parent, subject.commit)).map(({ path }) => path) : [];
  const parts = {
    type: typeOf(item.kind, item.title, paths),
    area: convention.template.includes('{area}') ? await areaOf(repo, parent, paths) : '',
    ticket: ticketIn(convention, [item.title, item.id, item.details, ...draft.mentions]),
  };
  const template = convention.template.replace('({area})', '');
  const bare = {
    ...draft,
    subject: parseSubject(draft.subject).text,
    convention: { ...convention, template },
  };
  const lowered = { ...bare, subject: bare.subject.replace(/^\S+/, (word) => word.toLowerCase()) };
  const all = [
    ...[Infinity, 72, 50].map((longest) => compose(repo, draft, parts, longest)),
    ...[bare, lowered].map((other) => compose(repo, other, parts, 72)),
    compose(repo, bare, { ...parts, type: 'chore' }, 72),
  ];
  return [...new Set(all)];
}

/** The message as the hooks leave it, and the run of the hook that refused it, if one did. */
export async function submitMessage(runner: GateRunner, staged: Staged, hooks: Hook[], given: string) {
  let message = given;
  for (const hook of hooks.filter(({ name }) => name !== 'pre-commit')) {
    const { gate, result, edited } = await runHook(runner, staged, hook, message);
    if (result.green) message = withItemTrailers(await edited(), given);
    // A prepare-commit-msg hook often asks for a terminal, and the message is complete without it.
    else if (hook.name === 'commit-msg') return { message, refusal: { gate, result } };
  }
  return { message, refusal: null };
}
