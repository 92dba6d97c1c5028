// The tools of a pass, and the answering of calls to them.
import type { Permissions } from '../../loop/settings.ts';
import type { Assignment, Reception } from '../agent.ts';
import { intercept } from '../permissions.ts';
import { define } from '../report-tool.ts';
import type { Call } from '../segments.ts';
import type { ToolDefinition } from './model/dialect.ts';
import { cat } from './tools/cat.ts';
import { remove } from './tools/delete.ts';
import { edit } from './tools/edit.ts';
import { find } from './tools/find.ts';
import { grep } from './tools/grep.ts';
import { insert } from './tools/insert.ts';
import { ls } from './tools/ls.ts';
import { run } from './tools/run.ts';
import { test } from './tools/test.ts';
import type { Bench, Tool } from './tools/tool.ts';
import { write } from './tools/write.ts';

const TOOLS = {
  write: [ls, find, grep, cat, write, edit, insert, remove, run, test],
  read: [ls, find, grep, cat, run, test],
  none: [],
} satisfies Record<string, Tool[]>;

const INTERRUPTED =
  'The pass was interrupted during this call, which may have run wholly, in part or not at all. Check before you repeat it.';

/** How the last attempt left a call that it had begun: with the tree as it was before the call, or during it. */
export type Left = 'undone' | 'midway' | null;

export type Toolbox<Report> = {
  definitions: ToolDefinition[];
  /** `commit` is there if the call may have changed the tree. */
  answer(call: Call, left: Left): Promise<Reception<Report> & { commit?: string }>;
};

export function openToolbox<Report>(
  assignment: Assignment<Report>,
  bench: Bench,
  rules: Permissions | undefined,
): Toolbox<Report> {
  const { access, reportTools } = assignment;
  const tools: Tool[] = TOOLS[access].filter((tool) => tool !== test || Object.keys(bench.gates).length > 0);
  const definitions = [...tools, ...reportTools].map(define);
  return {
    definitions,
    async answer({ name, input, fault }, left) {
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
      // Models send a number for a name, which the tool then reads as text.
      const subject = String((tool === run ? input.command : tool === test ? input.gate : input.path) ?? '');
      const intercepted = intercept(rules, assignment, { tool: tool.name, subjects: [subject] });
      if (intercepted) return intercepted;
      if (tool.effect !== 'reads') await assignment.journal.append({ is: 'started' });
      const reply = bench.redact(await tool.use(input, bench));
      const kept = tool.effect !== 'reads' && access === 'write';
      return kept ? { reply, commit: await assignment.checkpoint() } : { reply };
    },
  };
}
