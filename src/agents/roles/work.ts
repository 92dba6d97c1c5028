import { z } from 'zod';
import type { ItemSpec, Permission } from '../../loop/schema/plan.ts';
import { Grants } from '../../loop/schema/settings.ts';
import type { CommitWords, Convention, Note } from '../../loop/schema/texts.ts';
import { withId } from '../../loop/state/facts.ts';
import { gatesText, permissionText } from '../../loop/status/question-text.ts';
import { bullets, clip, fenced, paragraphs } from '../../text.ts';
import {
  type Attempt,
  attemptSections,
  type Background,
  type BriefSection,
  backgroundSections,
  compileBrief,
  itemSection,
  relevantFacts,
  sectionText,
  verdictText,
} from '../brief/brief.ts';
import { codeSections, type Surroundings } from '../brief/code.ts';
import { diffSection } from '../brief/diff.ts';
import { promptLine, type RoleSpec } from '../brief/prompts.ts';
import type { ToolResponse } from '../pass/agent.ts';
import { parseArguments, reportTool } from '../pass/report-tool.ts';

const MAX_FACTS = 25;
const Lines = z.array(z.string()).optional();

const ONE_LINE = /^[^\p{C}\p{Zl}\p{Zp}]{1,300}$/u;
const HOST = /^(\*\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?$/;
const Shown = z.string().regex(ONE_LINE, 'expected one line of at most 300 characters');
const Host = z
  .string()
  .regex(HOST, 'expected a bare host, such as example.com or *.example.com:8443')
  .refine((host) => URL.canParse(`http://${host}`), 'expected a valid host and port');
const Asked = z.object({
  hosts: Host.array().max(20).optional(),
  ports: z.number().array().max(20).optional(),
  paths: Shown.array().max(20).optional(),
  files: Shown.array().max(20).optional(),
  variables: Shown.array().max(20).optional(),
});

/**
 * Rejects grants that could mislead the owner, such as "pypi.org:x@example.com". It is a refinement, so that it adds
 * nothing to the schema in the prompt.
 */
const Grant = Grants.superRefine((grant, context) => {
  for (const { message, path } of Asked.safeParse(grant).error?.issues ?? [])
    context.addIssue({ code: 'custom', message, path });
});

const WorkReport = z.object({
  outcome: z.enum(['done', 'more', 'ask']).default('done'),
  summary: z.string().optional(),
  subject: z.string().optional(),
  body: z.string().optional(),
  facts: Lines,
  wrongFacts: Lines,
  noticed: Lines,
  question: z.string().optional(),
  options: Lines,
  grant: Grant.optional(),
});

/**
 * `said` is what a program printed, which stands in for a summary but is no commit message.
 * `call` is set by the engine alone, on a question about one call.
 */
export type WorkReport = z.infer<typeof WorkReport> & { said?: string; call?: string };

const stop = reportTool(
  'stop',
  'End the pass.',
  z.object({
    summary: z.string().describe('What changed and why; with more, what is left'),
    more: z.boolean().optional().describe('The item is not done yet'),
    facts: Lines.describe('For later items'),
    wrongFacts: Lines.describe('Ids, to withdraw'),
    noticed: Lines.describe('Outside the item, for the owner'),
    subject: z.string().optional().describe("The commit's"),
    body: z.string().optional().describe("The commit's, if not the summary"),
  }),
  ({ more, ...report }): ToolResponse<WorkReport> => ({
    report: { ...report, outcome: more ? 'more' : 'done' },
  }),
);

const ask = reportTool(
  'ask',
  'Park the item with a question for the owner. Your work is kept.',
  z.object({
    question: z.string().trim().min(1),
    options: Lines,
    note: z.string().optional().describe('For the next pass'),
    grant: Grant.optional().describe('What the sandbox should let through'),
  }),
  ({ note, ...asked }): ToolResponse<WorkReport> => ({ report: { ...asked, summary: note, outcome: 'ask' } }),
);

async function receiveFile(json: unknown, said: string): Promise<ToolResponse<WorkReport>> {
  const parsed = parseArguments('HANDOFF_REPORT', WorkReport, json ?? {});
  return 'reply' in parsed ? parsed : { report: { ...parsed.input, said } };
}

export type WorkContext = {
  item: ItemSpec;
  code: Surroundings;
  /** The item's work so far. */
  patch: string;
  permissions: Permission[];
  dependencies: { id: string; title: string; note: Note }[];
  /** Facts that may or may not bear on the item. */
  facts: string[];
  note: string;
  /** Absent for an item that makes no commit of its own. */
  commit?: { convention: Convention; words: CommitWords | undefined; continues: boolean } | undefined;
  /** The last few of its `failures`. */
  attempts: Attempt[];
  failures: number;
  /** Mutants of the work so far that no test noticed. */
  survivors?: string[];
  /** What the engine did to the working folder, or found there. */
  notices: string[];
  /** The owner's verdicts on single calls. */
  calls?: Record<string, boolean> | undefined;
};

function commitSection({ commit }: WorkContext): string {
  if (!commit) return '';
  const { convention, words, continues } = commit;
  const { template, examples, hookSaid } = convention;
  const isPlain = template === '{text}';
  const form = isPlain ? '' : `, in the form ${template.replace(/\{(\w+)\}/g, '<$1>')}`;
  return [
    (!isPlain || examples.length > 0 || hookSaid) && `Report a \`subject\` for the commit${form}.`,
    template.includes('{type}') && 'Mark a breaking change with "!" before the colon.',
    template.includes('{ticket}') && 'Never make up a ticket.',
    examples.length > 0 && `Recent subjects:\n${bullets(examples)}`,
    hookSaid && `The commit-msg hook said of a sample message:\n${fenced(hookSaid)}`,
    continues &&
      'The item is one commit. Report a `subject` and a `body` that describe all of it, not only this pass.',
    continues &&
      words &&
      `If you give no \`body\`, this stays:\n${fenced(paragraphs(words.subject, words.body))}`,
  ]
    .filter(Boolean)
    .join('\n');
}

const survivorsSection = ({ survivors = [] }: WorkContext): BriefSection => ({
  title: 'Lines that no test pins',
  body: survivors.length > 0 ? `${promptLine('proofs', 'survivors')}\n${fenced(survivors.join('\n'))}` : '',
  weight: 6,
});

/** The parts of a brief that can change during a conversation, each as the agent would be told of it. */
export function changeableParts({ verdicts, checks }: Background, context: WorkContext): string[] {
  const { item, permissions, attempts, failures } = context;
  const sections = [
    { title: 'Gates', body: bullets(gatesText(checks.gates)) },
    ...verdicts.map((verdict) => ({ title: "The owner's verdict", body: verdictText(verdict) })),
    ...permissions.map((one) => ({ title: 'You have permission to', body: permissionText(one) })),
    itemSection(item),
    { title: `Why attempt ${failures} did not land`, body: attempts.at(-1)?.detail ?? '', fence: true },
    survivorsSection(context),
  ];
  return sections.filter(({ body }) => body !== '').map(sectionText);
}

export function workRole(background: Background, context: WorkContext): RoleSpec<WorkReport> {
  const { item, code, patch, permissions, dependencies, facts, note, attempts, notices } = context;
  const built = dependencies.map(({ id, title, note }) =>
    [`${id}, ${title}: ${clip(note.summary, 1500)}`, ...note.facts.map(withId)].join('\n  '),
  );
  // When the item is the whole goal, do not state it twice.
  const { goal } = background.charter;
  const charter = { ...background.charter, goal: [item.title, item.details].includes(goal) ? '' : goal };
  const brief = compileBrief(background, [
    ...backgroundSections({ ...background, charter }),
    { title: 'You have permission to', body: bullets(permissions.map(permissionText)), weight: 1 },
    {
      title: 'Facts',
      body: relevantFacts([item.title, item.details, ...item.reads].join(' '), facts, MAX_FACTS),
      weight: 2,
    },
    { title: 'Already done', body: bullets(built), weight: 3 },
    ...codeSections(code),
    itemSection({ ...item, reads: code.unshown }),
    { title: 'Proof', body: promptLine('proofs', item.kind) },
    { title: 'Commit message', body: commitSection(context), weight: 2 },
    diffSection('The work so far on this item, which is in the files already', patch, 6),
    // A note outlives its work when that was discarded, or lost with the machine.
    {
      title: `Note from the last pass${patch ? '' : ', which left no change in the files'}`,
      body: note,
      weight: 4,
    },
    ...attemptSections(attempts),
    survivorsSection(context),
    { title: 'The working folder', body: bullets(notices), weight: 3 },
  ]);
  const approvals = {
    given: context.calls ?? {},
    seek: (question: string, call: string): WorkReport => ({ outcome: 'ask', question, call }),
  };
  return { role: 'work', access: 'write', brief, reportTools: [stop, ask], receiveFile, approvals };
}
