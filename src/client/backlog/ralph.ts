// The task files of the Ralph tools: `userStories` (ralph, ralph-tui), `tasks` (ralphy), and a PRD in Markdown.
import { z } from 'zod';
import { bullets } from '../../text.ts';
import type { Document } from '../input/document.ts';
import {
  assertItemLimit,
  type Backlog,
  type BacklogEntry,
  backlogOf,
  trimmedParagraphs,
} from './imported-work.ts';
import { type Page, titleOf } from './markdown.ts';

const DONE = /^(done|complete|completed|closed|passed|cancell?ed)$/i;

const Lines = z.union([z.string(), z.array(z.string())]);

/** Models write these files, and add keys of their own. Their text goes into the details. */
const Story = z
  .object({
    id: z.string().trim().optional(),
    title: z.string().optional(),
    description: z.string().optional(),
    acceptanceCriteria: Lines.optional(),
    priority: z.union([z.number(), z.string()]).optional(),
    dependsOn: z.array(z.string().trim()).default([]),
    parallelGroup: z.number().optional(),
    passes: z.boolean().optional(),
    completed: z.boolean().optional(),
    status: z.string().trim().optional(),
  })
  .catchall(Lines.optional());
type Story = z.infer<typeof Story>;

const Prd = z.object({
  name: z.string().optional(),
  project: z.string().optional(),
  description: z.string().optional(),
  userStories: z.array(Story).optional(),
  tasks: z.array(Story).optional(),
});

export function readRalph(document: Document): Backlog {
  const { value, errorAt } = document.isList ? document.read(z.array(Story)) : document.read(Prd);
  const prd: z.infer<typeof Prd> = Array.isArray(value) ? { tasks: value } : value;
  const stories = prd.userStories ?? prd.tasks ?? [];
  const within = Array.isArray(value) ? [] : [prd.userStories ? 'userStories' : 'tasks'];

  const ranked = stories
    .map((story, at) => {
      const entry = entryOf(story, `T${at + 1}`, (message) => errorAt([...within, at], message));
      if (prd.userStories && (story.passes ?? story.completed ?? story.status) === undefined)
        throw entry.error('this story does not say whether it is done. Add "passes": false, or true.');
      const rank = typeof story.priority === 'number' ? story.priority : Number.MAX_VALUE;
      return { entry, group: story.parallelGroup ?? 0, rank };
    })
    .sort((a, b) => a.rank - b.rank);

  assertItemLimit(document.name, ranked.filter(({ entry }) => !entry.done).length);

  // In ralphy, a group starts when the one before it has ended. Group 0 is no group.
  const grouped = ranked.filter(({ entry, group }) => group > 0 && !entry.done);
  const entries = ranked.map(({ entry, group }) => {
    if (entry.done) return entry;
    const before = Math.max(...grouped.map((other) => (other.group < group ? other.group : 0)));
    const earlier = grouped.filter((other) => other.group === before).map((other) => other.entry.id);
    return { ...entry, after: [...(entry.after ?? []), ...earlier] };
  });
  const goal =
    [prd.name ?? prd.project, prd.description].flatMap((text) => text?.trim() || []).join(': ') || null;
  return backlogOf(document.name, entries, { format: 'a Ralph task file', goal, document: '' });
}

function entryOf(story: Story, fallbackId: string, error: BacklogEntry['error']): BacklogEntry {
  const { id, title, description = '', dependsOn, passes, completed, status, ...rest } = story;
  const { priority: _ranks, parallelGroup: _orders, acceptanceCriteria, ...others } = rest;
  const sections = Object.entries({ 'Acceptance criteria': acceptanceCriteria, ...others }).map(
    ([key, lines]) =>
      lines?.length ? `${key}:${Array.isArray(lines) ? `\n${bullets(lines)}` : ` ${lines}`}` : '',
  );
  const details = trimmedParagraphs(title !== undefined && description, ...sections);
  const done = passes ?? completed ?? DONE.test(status ?? '');
  return { id: id || fallbackId, title: title ?? description, details, after: dependsOn, done, error };
}

/** Reads a Markdown PRD. Checkboxes under "US-001: …" are acceptance criteria, not items. Null without stories. */
export function readStories(page: Page): Backlog | null {
  const stories = page.sections.flatMap((section) => {
    const [, id, title = ''] = /^(US-\d+[a-z]?)\b[\s:.—–-]*(.*)/i.exec(section.heading) ?? [];
    return id ? [{ id, title, section }] : [];
  });
  if (stories.length === 0) return null;
  const entries = stories.map(({ id, title, section }) => {
    const details = page.textOf(section);
    const [, dependencies = ''] = /^[^\w\n]*depends on\b(.*)/im.exec(details) ?? [];
    const done = /\[x\]/i.test(details) && !/\[ ?\]/.test(details);
    const error = (message: string) => page.errorAt(section.start - 1, message);
    return { id, title, details, done, error, after: dependencies.match(/US-\d+[a-z]?/gi) ?? [] };
  });
  const holes = stories.map(({ section }) => ({ start: section.start - 1, end: section.end }));
  const document = page.textOf(page.whole, holes);
  return backlogOf(page.name, entries, { format: 'a PRD with user stories', goal: titleOf(page), document });
}
