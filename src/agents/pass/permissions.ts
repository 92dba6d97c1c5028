// The owner's allow, ask and deny rules. They apply to every agent that calls tools.
import { relative, resolve } from 'node:path';
import { hashOf } from '../../home/hash.ts';
import { PERMISSION_RULE, type ToolPermissions } from '../../loop/schema/settings.ts';
import { withinGlobs } from '../../loop/state/permissions.ts';
import { onHost } from '../../sandbox/files/paths.ts';
import type { Assignment, ToolResponse } from './agent.ts';
import { simpleCommands, UNKNOWN } from './simple-commands.ts';

/** A call as the rules see it: `subjects` are its command, or the paths that it touches. */
export type Action = { tool: string; subjects: string[] };
export type PermissionDecision = keyof ToolPermissions;

const STRICTEST_FIRST: PermissionDecision[] = ['deny', 'ask', 'allow'];
const MAX_SHOWN_CHARS = 4000;
const NOT_ALLOWED = 'Error: the owner does not allow this call. Go on without it, and do not work around it.';
const UNCLEAR =
  "Error: the owner's rules cannot be checked against this line. Write each command out, in valid shell and with no variable in its first words.";
const TOO_LONG = "Error: this call needs the owner's approval, and is too long to show. Make it shorter.";

/** A rule on `read` or `write` covers related tools too, so that `edit` cannot bypass a ban on `write`. */
const FAMILIES: Record<string, string[]> = {
  read: ['ls', 'find', 'grep', 'cat', 'retrieve', 'syntax'],
  write: ['edit', 'insert', 'delete'],
};

/** `*` stands for any text, and `git push *` covers a bare `git push` too. */
function fits(pattern: string, command: string): boolean {
  if (pattern.endsWith(' *') && fits(pattern.slice(0, -2), command)) return true;
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return command === head;
  let at = command.startsWith(head) ? head.length : -1;
  for (const part of parts) {
    const found = at < 0 ? -1 : command.indexOf(part, at);
    at = found < 0 ? -1 : found + part.length;
  }
  return at >= 0 && command.slice(at).endsWith(tail);
}

/** Whether a command could fit once its variables have values, as `git $verb` could fit `git push *`. */
function mayFit(pattern: string, command: string): boolean {
  const [known = '', unknown] = command.split(UNKNOWN);
  // In `$HOME/bin/tool`, the program's name is known, and is another form of the command.
  const isFolder = known === '' && /^\S*\//.test(command);
  return fits(pattern, command) || (unknown !== undefined && !isFolder && pattern.startsWith(known));
}

function covers(rule: string, tool: string, forms: string[], matches = fits): boolean {
  const [, written = '', pattern] = PERMISSION_RULE.exec(rule) ?? [];
  const name = written.toLowerCase();
  if (name !== tool && !FAMILIES[name]?.includes(tool)) return false;
  if (pattern === undefined) return true;
  const tidy = pattern.trim().replace(/\s+/g, ' ');
  return forms.some(isOnFiles(tool) ? withinGlobs([tidy]) : (form) => matches(tidy, form));
}

const isOnFiles = (tool: string) => Object.entries(FAMILIES).flat(2).includes(tool);

/** The strictest decision on any part of the call. The rule `*` applies to parts that no other rule matches. */
export function decidePermission(
  rules: ToolPermissions,
  { tool, subjects }: Action,
  doubt = mayFit,
): PermissionDecision {
  if (!rules.ask?.length && !rules.deny?.length) return 'allow';
  const parts = subjects.flatMap((subject) => (tool === 'run' ? simpleCommands(subject) : [[subject]]));
  const first = (applies: (rule: string, decision: PermissionDecision) => boolean) =>
    STRICTEST_FIRST.find((decision) => rules[decision]?.some((rule) => applies(rule, decision)));
  const decisions = (parts.length > 0 ? parts : [[]]).map(
    (forms) =>
      first((rule, decision) => covers(rule, tool, forms, decision === 'allow' ? fits : doubt)) ??
      first((rule) => rule === '*'),
  );
  return STRICTEST_FIRST.find((decision) => decisions.includes(decision)) ?? 'allow';
}

/** Whether every call of a tool would be denied, so that there is no point in offering it. */
export function isBanned({ allow = [], ask = [], deny = [] }: ToolPermissions, tool: string): boolean {
  const names = (rule: string) => covers(rule.replace(/ *\(.*/s, ''), tool, []);
  return deny.some((rule) => covers(rule, tool, []) || (rule === '*' && ![...allow, ...ask].some(names)));
}

/** Null allows the call. A reply refuses it, and a report asks the owner. */
type Refusal<Report> = ToolResponse<Report> | null;

export function intercept<R>(rules: ToolPermissions, pass: Assignment<R>, action: Action): Refusal<R> {
  const { workspace, approvals } = pass;
  const inWorkspace = (path: string) =>
    relative(workspace, resolve(workspace, onHost(workspace, path))) || '.';
  const subjects = isOnFiles(action.tool) ? action.subjects.map(inWorkspace) : action.subjects;
  const decision = decidePermission(rules, { ...action, subjects });
  if (decision === 'allow') return null;
  if (decidePermission(rules, { ...action, subjects }, fits) === 'allow') return { reply: UNCLEAR };

  const shown = [action.tool, ...subjects].join(' ').trim();
  const call = hashOf(shown, 32);
  const verdict = decision === 'ask' && approvals ? approvals.given[call] : false;
  if (verdict) return null;
  if (verdict === false || !approvals) return { reply: NOT_ALLOWED };
  if (shown.length > MAX_SHOWN_CHARS) return { reply: TOO_LONG };
  const question = `The agent wants to make this call, which agent.permissions leaves to you. May it?\n\n${shown}`;
  return { report: approvals.seek(question, call) };
}
