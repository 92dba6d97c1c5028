// The tools of one agent, and the answering of calls to them.
import type { Permissions } from '../../loop/settings.ts';
import type { Assignment, Reception } from '../agent.ts';
import { intercept, isBanned, judge } from '../permissions.ts';
import { define } from '../report-tool.ts';
import type { Call } from '../segments.ts';
import type { ToolDefinition } from './model/dialect.ts';
import type { Bench, Tool } from './tools/tool.ts';

const INTERRUPTED =
  'The pass was interrupted during this call, which may have run wholly, in part or not at all. Check before you repeat it.';

/** How the last attempt left a call that it had begun: with the tree as it was before the call, or during it. */
export type Left = 'undone' | 'midway' | null;

/** `commit` is there if the call may have changed the tree. */
export type Answer<Report> = Reception<Report> & { commit?: string | undefined };

export type Toolbox<Report> = {
  definitions: ToolDefinition[];
  answer(call: Call, left: Left, signal: AbortSignal): Promise<Answer<Report>>;
};

/** A call must get past each set of `rules`: the owner's for all agents, and those for this one. */
export function openToolbox<Report>(
  assignment: Assignment<Report>,
  tools: Tool[],
  bench: Omit<Bench, 'signal' | 'mayRead'>,
  rules: Permissions[],
): Toolbox<Report> {
  const { access, reportTools } = assignment;
  const rulesFor = ({ name }: Tool) => (name === 'talk' ? [] : rules);
  // To wait for a job is part of running it.
  const ruledAs = ({ name }: Tool) => (name === 'wait' ? 'run' : name);
  const offered = tools.filter((tool) => !rulesFor(tool).some((set) => isBanned(set, ruledAs(tool))));
  const definitions = [...offered, ...reportTools].map(define);
  const mayRead = (path: string) =>
    rules.every((set) => judge(set, { tool: 'cat', subjects: [path] }) === 'allow');

  function refusal(tool: Tool, input: Call['input']): Reception<Report> | undefined {
    if (tool.name === 'wait') return undefined;
    // Models send a number for a name, which the tool then reads as text.
    const action = { tool: tool.name, subjects: [String(input[tool.subject ?? 'path'] ?? '')] };
    const all = rulesFor(tool).flatMap((set) => intercept(set, assignment, action) ?? []);
    return all.find((one) => 'reply' in one) ?? all[0];
  }

  /** A job that writes under a snapshot can fail it. The next one makes up for that. */
  const checkpoint = () =>
    bench.jobs.running() > 0 ? assignment.checkpoint().catch(() => undefined) : assignment.checkpoint();

  return {
    definitions,
    async answer({ name, input, fault }, left, signal) {
      if (fault) return { reply: fault };
      const named = (tool: { name: string }) => tool.name === name.toLowerCase();
      const reportTool = reportTools.find(named);
      if (reportTool) return reportTool.receive(input);
      const tool = tools.find(named);
      if (!tool) {
        return {
          reply: `Error: there is no tool ${name}. Use ${definitions.map(({ name }) => name).join(', ')}.`,
        };
      }
      if ((left && tool.effect === 'acts') || (left === 'midway' && tool.effect === 'writes')) {
        return { reply: INTERRUPTED };
      }
      const refused = refusal(tool, input);
      if (refused) return refused;
      if (tool.effect !== 'reads') await assignment.journal.append({ is: 'started' });
      const reply = bench.redact(await tool.use(input, { ...bench, signal, mayRead }));
      const kept = tool.effect !== 'reads' && access === 'write';
      return kept ? { reply, commit: await checkpoint() } : { reply };
    },
  };
}
