// Selects an agent's tools, and dispatches its calls.

import type { ToolPermissions } from '../../loop/schema/settings.ts';
import { grammarOf } from '../../verify/syntax/languages.ts';
import type { ToolCall } from '../journal/entries.ts';
import type { BuiltinPass, ToolResponse } from '../pass/agent.ts';
import { decidePermission, intercept, isBanned } from '../pass/permissions.ts';
import { toolDefinition } from '../pass/report-tool.ts';
import { interruptedCall, sinceLastReply } from './history.ts';
import { gateTools, test } from './tools/gates.ts';
import { gitTool } from './tools/git.ts';
import { cat, ls, syntax } from './tools/reading.ts';
import { retrieve } from './tools/retrieve.ts';
import { run, runningJobs, wait } from './tools/running.ts';
import { find, grep } from './tools/searching.ts';
import type { SharedContext, Tool } from './tools/tool.ts';
import { edit, insert, remove, write } from './tools/writing.ts';

/** Up to this many files, reading is quicker than searching, so `retrieve` is not offered. */
const FEW_FILES = 10;
const INTERRUPTED =
  'The pass was interrupted during this call, which may have run wholly, in part or not at all. Check before you repeat it.';

/** `commit` is there if the call may have changed the tree. */
export type ToolAnswer<Report> = ToolResponse<Report> & { commit?: string | undefined };

/** Each tool costs tokens on every turn, so it is offered only where it can do something. */
export async function toolsFor({ access, gates, fullGates, engine }: BuiltinPass): Promise<Tool[]> {
  if (access === 'none') return [];
  const paths = await engine.paths();
  const writes = access === 'write';
  return [
    [ls, find, grep, cat],
    paths.length > FEW_FILES && retrieve,
    writes ? [write, edit, insert, remove] : access === 'scratch' && write,
    writes && (paths.length <= FEW_FILES || paths.some(grammarOf)) && syntax,
    [run, wait],
    gateTools(gates),
    (Object.keys({ ...gates, ...fullGates }).length > 0 || engine.inferGates !== undefined) && test,
    engine.git !== undefined && gitTool(engine.git),
  ].flatMap((offered) => offered || []);
}

/** A call must get past each set of `rules`: the owner's for all agents, and those for this one. */
export function openToolbox<Report>(context: SharedContext<Report>, tools: Tool[], rules: ToolPermissions[]) {
  const { access, reportTools, journal } = context;
  const rulesFor = ({ name }: Tool) => (name === 'talk' ? [] : rules);
  // `wait` falls under the rules for `run`, and an MCP server's tools under those for `other`.
  const ruledAs = ({ name, schema }: Tool) => (schema ? 'other' : name === 'wait' ? 'run' : name);
  const offered = tools.filter((tool) => !rulesFor(tool).some((set) => isBanned(set, ruledAs(tool))));
  const definitions = [...offered, ...reportTools].map(toolDefinition);
  const mayRead = (path: string, tool = 'cat') =>
    rules.every((set) => decidePermission(set, { tool, subjects: [path] }) === 'allow');

  function refusal(tool: Tool, input: ToolCall['input']): ToolResponse<Report> | undefined {
    if (tool.name === 'wait') return undefined;
    // Models sometimes send a name as a number, which the tool coerces to text.
    const subject = tool.schema ? tool.name : String(input[tool.subject ?? 'path'] ?? '');
    const action = { tool: ruledAs(tool), subjects: [subject] };
    const all = rulesFor(tool).flatMap((set) => intercept(set, context, action) ?? []);
    return all.find((one) => 'reply' in one) ?? all[0];
  }

  /** A snapshot can fail if a background job writes during it. The next snapshot catches up. */
  const checkpoint = () =>
    runningJobs(context) > 0 ? context.checkpoint().catch(() => undefined) : context.checkpoint();

  async function answer({ name, input, fault }: ToolCall, signal: AbortSignal): Promise<ToolAnswer<Report>> {
    if (fault) return { reply: fault };
    const named = (tool: { name: string }) => tool.name === name.toLowerCase();
    const reportTool = reportTools.find(named);
    if (reportTool) {
      // A model that sends `edit` and `stop` together has not seen that the edit missed.
      const results = sinceLastReply(journal.entries).filter((entry) => entry.is === 'result');
      if (!results.some(({ text }) => text.startsWith('Error:'))) return reportTool.receive(input);
      return { reply: `${name} was not taken, because a call before it failed. Fix that first.` };
    }
    const tool = tools.find(named);
    const names = definitions.map((definition) => definition.name).join(', ');
    if (!tool) return { reply: `Error: there is no tool ${name}. Use ${names}.` };
    const left = interruptedCall(journal.entries);
    if ((left && tool.effect === 'acts') || (left === 'midway' && tool.effect === 'writes')) {
      return { reply: INTERRUPTED };
    }
    const refused = refusal(tool, input);
    if (refused) return refused;
    if (tool.effect !== 'reads') await context.engine.setUp?.();
    if (tool.effect !== 'reads') await journal.append({ is: 'started' });
    const reply = context.redact(await tool.use(input, { ...context, signal, mayRead }));
    return tool.effect !== 'reads' && access === 'write' ? { reply, commit: await checkpoint() } : { reply };
  }

  return { definitions, answer };
}
