import { readFileSync } from 'node:fs';
import { z } from 'zod';
import type { Assignment } from '../pass/agent.ts';

/** What a role adds to an assignment. */
export type RoleSpec<Report> = Pick<Assignment<Report>, 'role' | 'access' | 'brief' | 'reportTools'> &
  Partial<Pick<Assignment<Report>, 'receiveFile' | 'approvals'>>;

const loaded = new Map<string, string>();

export function prompt(name: string): string {
  const text =
    loaded.get(name) ?? readFileSync(new URL(`../../../prompts/${name}.md`, import.meta.url), 'utf8');
  loaded.set(name, text);
  return text.trim();
}

/** From a prompt with one "key: text" on each line. */
export function promptLine(name: string, key: string): string {
  const line = prompt(name)
    .split('\n')
    .find((text) => text.startsWith(`${key}: `));
  return line?.slice(key.length + 2) ?? '';
}

/** An agent with no tools of ours reports in a file. In every role but `work`, that stands for its first tool. */
export function withInstructions<Report>(part: RoleSpec<Report>, hasTools: boolean) {
  const [tool] = part.reportTools;
  const howToReport = () => {
    if (part.role === 'work') return prompt(hasTools ? 'work-tools' : 'work-report');
    if (hasTools || !tool) return '';
    return `${prompt('report')}\n${JSON.stringify(z.toJSONSchema(tool.parameters, { io: 'input' }))}`;
  };
  const receiveFile = async (json: unknown) =>
    tool && json !== undefined ? tool.receive(json) : { reply: 'The agent wrote nothing to HANDOFF_REPORT.' };
  return { receiveFile, ...part, instructions: `${prompt(part.role)}\n\n${howToReport()}`.trim() };
}
