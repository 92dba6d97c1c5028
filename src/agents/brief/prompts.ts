import { readFileSync } from 'node:fs';
import { z } from 'zod';
import type { Assignment } from '../pass/agent.ts';

/** What a role adds to an assignment. */
export type RoleSpec<Report> = Pick<Assignment<Report>, 'role' | 'access' | 'brief' | 'reportTools'> &
  Partial<Pick<Assignment<Report>, 'receiveFile' | 'approvals' | 'updates' | 'earlier'>>;

/** A small model takes a brief that ends without a request for a document, and continues it. */
const WORK_REQUEST = 'Use the tools to do this item.';

const loaded = new Map<string, string>();

export function prompt(name: string): string {
  const text =
    loaded.get(name) ?? readFileSync(new URL(`../../../prompts/${name}.md`, import.meta.url), 'utf8');
  loaded.set(name, text);
  return text.trim();
}

/** Reads one entry from a prompt file of "key: text" lines. */
export function promptLine(name: string, key: string): string {
  const lines = prompt(name).split('\n');
  return lines.find((line) => line.startsWith(`${key}: `))?.slice(key.length + 2) ?? '';
}

/**
 * Adds the role's instructions. A `command` agent has no report tools, and writes a file instead. In every role but
 * `work`, that file holds the arguments of the role's first tool.
 */
export function withInstructions<Report>(spec: RoleSpec<Report>, hasTools: boolean) {
  const [tool] = spec.reportTools;
  const howToReport = () => {
    if (spec.role === 'work') return prompt(hasTools ? 'work-tools' : 'work-report');
    if (hasTools || !tool) return '';
    return `${prompt('report')}\n${JSON.stringify(z.toJSONSchema(tool.parameters, { io: 'input' }))}`;
  };
  const receiveFile = async (json: unknown) =>
    tool && json !== undefined ? tool.receive(json) : { reply: 'The agent wrote nothing to HANDOFF_REPORT.' };
  const brief = spec.role === 'work' && hasTools ? `${spec.brief}\n\n${WORK_REQUEST}` : spec.brief;
  return { receiveFile, ...spec, brief, instructions: `${prompt(spec.role)}\n\n${howToReport()}`.trim() };
}
