// How a repository words its commits: learnt from its log, and applied to an item's message.
import { grouped } from '../../lists.ts';
import type { Kind } from '../../loop/schema/plan.ts';
import type { Convention } from '../../loop/schema/texts.ts';

export const PLAIN: Convention = { template: '{text}', signOff: false, wraps: false, examples: [] };
export const CONVENTIONAL = '{type}: {text}';

/** Fewer commits than this show no habit. */
const FEWEST = 3;
const MOST_EXAMPLES = 5;
const WIDTH = 72;

const TICKET = /\b(?!(?:UTF|SHA|ISO|RFC|CVE|PEP|AES|HTTP|TLS)-)[A-Z][A-Z\d]+-\d+\b/;
const TYPES = 'feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert';

/** The ways in which a subject starts, each with its place in a template. The first group is the area. */
const PREFIXES: [RegExp, string][] = [
  [new RegExp(`^(?:${TYPES})\\(\\{ticket\\}\\)!?: `), '{type}({ticket}): '],
  [new RegExp(`^(?:${TYPES})\\(([^)]+)\\)!?: `), '{type}({area}): '],
  [new RegExp(`^(?:${TYPES})!?: `), '{type}: '],
  [/^(?:ENH|BUG|DOC|TST|MAINT|MNT|CLN|REF|BLD|CI|PERF|STY|TYP|DEP|API|REL): /, '{TYPE}: '],
  [/^(?::\w+:|\p{Extended_Pictographic}\uFE0F?) /u, '{emoji} '],
  [/^([\w./*-]+(?:, ?[\w./*-]+)*)(?:\([^)]+\))?!?: /, '{area}: '],
  [/^\[([^\]{]+)\] /, '[{area}] '],
];

/** Conventional Commits' name for each type of change, with NumPy's and gitmoji's. */
const SPELLINGS = {
  feat: ['ENH', '✨'],
  fix: ['BUG', '🐛'],
  docs: ['DOC', '📝'],
  test: ['TST', '✅'],
  refactor: ['MAINT', '♻️'],
  perf: ['PERF', '⚡️'],
  chore: ['MAINT', '🔧'],
};

/** Splits a subject into the parts that a template names. */
export function parseSubject(subject: string) {
  const ticket = TICKET.exec(subject)?.[0];
  const marked = subject.replace(TICKET, '{ticket}');
  const lead = /^[[(]?\{ticket\}[\])]?(:| -)? /;
  const before = lead.exec(marked)?.[0] ?? '';
  const rest = marked.slice(before.length);
  const [pattern = /^/, form = ''] = PREFIXES.find(([pattern]) => pattern.test(rest)) ?? [];
  const [prefix = '', area] = pattern.exec(rest) ?? [];
  const inner = lead.exec(rest.slice(prefix.length))?.[0] ?? '';
  const after = / [[(]\{ticket\}[\])]$/.exec(rest)?.[0] ?? '';
  const text = rest.slice(prefix.length + inner.length, rest.length - after.length);
  const template = `${before}${form}${inner}{text}${after}`;
  return { template, form, prefix, area, ticket, text: text.replace('{ticket}', ticket ?? '') };
}

export const commonest = (values: string[]): string | undefined =>
  [...grouped(values, (value) => value)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];

/** `messages` are whole commit messages, newest first. */
export function learnConvention(messages: string[]): Convention {
  const own = messages.filter(
    (message) => !/^(Revert |Merge |fixup! |v?\d+\.\d)|^Handoff-Loop: /m.test(message),
  );
  const commits = own.map((message) => {
    const [subject = '', ...body] = message.trim().split('\n');
    return { subject, body, ...parseSubject(subject) };
  });
  type Commit = (typeof commits)[number];
  const mostly = (test: (commit: Commit) => boolean) =>
    commits.filter(test).length >= Math.max(FEWEST, commits.length * 0.6);
  const isMarked = ({ template }: Commit) => template !== PLAIN.template;
  const marked = mostly(isMarked) ? commits.filter(isMarked) : [];
  // Types are spread over forms with and without a scope, and must not lose to the few subjects that look like areas.
  const typed = marked.filter(({ form }) => form.startsWith('{type}'));
  const usual = typed.length * 2 > marked.length ? typed : marked;
  const template = commonest(usual.map((commit) => commit.template)) ?? PLAIN.template;
  const starts = (pattern: RegExp) => mostly(({ text }) => pattern.test(text));
  const lines = commits.flatMap(({ body }) => body).filter((line) => /^\S+( \S+){7}/.test(line));
  const examples = commits.length < FEWEST ? [] : usual.length > 0 ? usual : commits;
  return {
    template,
    capital: starts(/^\p{Lu}/u) || (starts(/^\p{Ll}/u) ? false : undefined),
    project: commonest(commits.flatMap(({ ticket }) => ticket?.split('-')[0] ?? [])),
    signOff: mostly(({ body }) => body.some((line) => line.startsWith('Signed-off-by: '))),
    wraps: lines.length >= FEWEST && lines.filter((line) => line.length > 80).length * 5 < lines.length,
    examples: examples.slice(0, MOST_EXAMPLES).map(({ subject }) => subject.slice(0, 120)),
  };
}

/** The first ticket that `texts` name, preferring the project that the log uses. None is ever made up. */
export function ticketIn({ project }: Convention, texts: string[]): string | undefined {
  const tickets = texts.join('\n').match(new RegExp(TICKET, 'g')) ?? [];
  return tickets.find((ticket) => ticket.startsWith(`${project}-`)) ?? tickets[0];
}

export function typeOf(kind: Kind, title: string, paths: string[]): keyof typeof SPELLINGS {
  if (kind === 'refactor' || kind === 'test' || kind === 'perf') return kind;
  if (paths.length > 0 && paths.every((path) => /\.(mdx?|rst|adoc)$|^docs?\/|^README/i.test(path)))
    return 'docs';
  if (/^(fix|correct|repair|prevent|stop|avoid|don't|do not)\b|\b(bug|crash(es)?|regression)\b/i.test(title))
    return 'fix';
  return kind === 'change' ? 'feat' : 'chore';
}

export type Parts = { type: keyof typeof SPELLINGS; area: string; ticket: string | undefined };

/** `subject` in the convention. A prefix of the right sort that it already has is kept. */
export function conform({ template, capital }: Convention, subject: string, parts: Parts): string {
  const given = parseSubject(subject);
  const wanted = PREFIXES.find(([, form]) => template.includes(form))?.[1] ?? '';
  const isTyped = (form: string) => form.startsWith('{type}');
  const keeps =
    given.form !== '' && (!wanted || given.form === wanted || (isTyped(given.form) && isTyped(wanted)));
  const hasTicket = template.includes('{ticket}');
  if (keeps && (!hasTicket || given.ticket)) return subject;
  if (!wanted && given.ticket && !hasTicket) return subject;

  const ticket = given.ticket ?? parts.ticket;
  let form =
    keeps && wanted && !wanted.includes('{ticket}') ? template.replace(wanted, () => given.prefix) : template;
  if (!ticket)
    form = form.replace(/\(\{ticket\}\)(?=:)| [[(]\{ticket\}[\])]$|[[(]?\{ticket\}[\])]?(:| -)? /, '');
  const words = keeps && wanted ? given.text : hasTicket ? given.prefix + given.text : subject;
  const upper = capital ?? (isTyped(wanted) ? false : undefined);
  // Only an ordinary word changes its case: not API, parseDate or index.ts.
  const cased = words.replace(/^\p{L}(?=[\p{Ll}'-]*( |$))/u, (letter) =>
    upper === undefined ? letter : upper ? letter.toUpperCase() : letter.toLowerCase(),
  );
  const [TYPE, emoji] = SPELLINGS[parts.type];
  const text = wanted ? cased.replace(/(?<!\.)\.$/, '') : cased;
  const values = new Map(Object.entries({ ...parts, TYPE, emoji, ticket, text }));
  return form.replace(/\{(\w+)\}/g, (whole, name) => values.get(name) ?? whole);
}

/** Breaks long lines at spaces. Indented lines are code, and stay as they are. */
export const wrapped = (body: string): string =>
  body.replace(/^\S.*/gm, (line) =>
    line.replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}|\\S+) +`, 'gy'), '$1\n'),
  );
