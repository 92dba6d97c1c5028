// The contract between the engine and every kind of agent: an assignment goes in, and an ending comes out.

import type { z } from 'zod';
import { UserError } from '../../errors.ts';
import type { AgentSettings, Gates } from '../../loop/schema/settings.ts';
import type { Trial } from '../../loop/schema/texts.ts';
import type { Setback, Usage } from '../../loop/state/usage.ts';
import type { Shell } from '../../sandbox/shell.ts';
import type { JournalEntry } from '../journal/entries.ts';
import type { Journal, Redact } from '../journal/journal.ts';
import type { Meter } from '../journal/ledger.ts';

export type Role = 'discovery' | 'work' | 'review' | 'reflect' | 'split' | 'audit' | 'steer' | 'ask';

/** The engine's response to a report tool: a report ends the pass, and a reply goes back to the agent. */
export type ToolResponse<Report> = { report: Report } | { reply: string };

/** Only the tool of an MCP server has a `schema`, which is then sent in place of that of `parameters`. */
export type ToolSignature = { name: string; description: string; parameters: z.ZodType; schema?: object };

/** A tool through which an agent speaks to the engine, such as `stop`, `ask` or `plan`. */
export type ReportTool<Report> = ToolSignature & {
  /** Validates the arguments against `parameters`. If they are invalid, the reply says how to fix them. */
  receive(input: unknown): Promise<ToolResponse<Report>>;
};

export type Assignment<Report> = {
  role: Role;
  item: string | null;
  /** The role's standing instructions: the same for every pass, so that provider caches hit. */
  instructions: string;
  brief: string;
  reportTools: ReportTool<Report>[];
  /** Reads what a `command` agent wrote to HANDOFF_REPORT: undefined if it exited 0 and wrote nothing. */
  receiveFile(json: unknown, said: string): Promise<ToolResponse<Report>>;
  /** `read` offers no tool that writes; `none` offers only the report tools. What `scratch` writes is thrown away. */
  access: 'write' | 'scratch' | 'read' | 'none';
  /** Asks the owner to approve a tool call. Absent in roles that cannot park, where such calls are refused. */
  approvals?: {
    /** The owner's verdicts so far, by call. */
    given: Record<string, boolean>;
    seek(question: string, call: string): Report;
  };
  /** In a work pass: the texts that can change while it runs, as the brief has them and as they are now. */
  updates?: { inBrief: string[]; latest(): Promise<string[]> };
  /** An earlier pass's conversation, which the built-in agent continues if there is room, and what to say to it. */
  earlier?: { entries: JournalEntry[]; text: string } | undefined;
  workspace: string;
  shell: Shell;
  /** What the `test` tool runs: the loop's gates and the item's check. */
  gates: Gates;
  /** It runs these only for a file or a case, or by name. */
  fullGates?: Gates | undefined;
  /** The exclusive gates' commands, which must hold the exclusive lock while they run. */
  exclusive: string[];
  /** Saves the workspace as a commit, from which a retry resumes. */
  checkpoint(): Promise<string>;
  journal: Journal;
  meter: Meter;
  timeouts: { pass: number; idle: number; gate: number };
  /** Aborted when the pass is paused or fenced off. The agent then rejects with the signal's reason. */
  signal: AbortSignal;
};

/** An assignment as an agent gets it. */
export type AgentPass<Report = unknown> = Assignment<Report> & { setup: AgentSetup; redact: Redact };

/** Only the built-in agent's tools use `engine`. */
export type BuiltinPass<Report = unknown> = AgentPass<Report> & { engine: Engine };

export type Ending<Report> =
  | { is: 'reported'; report: Report }
  /** The context or the turns ran out in mid-work. `said` serves as the handoff note. */
  | { is: 'full'; said: string }
  | AgentFailure
  | { is: 'setback'; setback: Setback };

/**
 * The agent gave no report: it only wrote prose, repeated itself, timed out, or crashed. With `atOnce`, the program
 * failed within seconds of its start, so the fault is likely its own and not the item's.
 */
export type AgentFailure = { is: 'failed'; why: string; said: string; atOnce?: boolean };

export const failure = (why: string, said = ''): AgentFailure => ({ is: 'failed', why, said });
export const needsOwner = (detail: string) => ({ is: 'setback', setback: { is: 'owner', detail } }) as const;

/** The result of a small test call to an agent. */
export type Probe = Omit<Trial, 'baseline'> & { usage: Usage; setback: Setback | null };

/** An agent's settings, and the owner's environment, which holds its API key. */
export type AgentSetup = {
  settings: AgentSettings;
  environment: Record<string, string>;
  /** The folder with a program's copy of the owner's login. */
  loginFolder?: string;
};

/** The key that `agent.apiKeyEnv` names, if it names one. */
export function namedKey({ settings: { apiKeyEnv }, environment }: AgentSetup): string | undefined {
  const key = apiKeyEnv && environment[apiKeyEnv]?.trim();
  if (key || !apiKeyEnv) return key;
  throw new UserError(
    `handoff.yaml: agent.apiKeyEnv names ${apiKeyEnv}, which is not set. Export it and try again.`,
  );
}

export type TrackedFile = { path: string; blob: string };

/** What the engine does for an agent's tools. It reads snapshots, and never the workspace's own `.git`. */
export type Engine = {
  /** Runs set-up, if that was put off until the first command. */
  setUp?(): Promise<void>;
  /** The files that the loop had when the pass began. They decide which tools are worth offering. */
  paths(): Promise<string[]>;
  /** The id of the workspace's tree, as it is now. */
  tree(): Promise<string>;
  files(): Promise<TrackedFile[]>;
  /** By blob. Files that are binary, or longer than `maxBytes`, are left out. */
  texts(blobs: string[], maxBytes: number): Promise<Map<string, string>>;
  /** Where `retrieve` caches embeddings. The loop's passes share it. */
  indexFolder: string;
  /** Infers gates from the current tree. Present only while the loop has no gates. */
  inferGates?: (() => Promise<Gates>) | undefined;
  /** Present in a work pass. Each method returns text for the model. */
  git?: GitActions | undefined;
};

export type GitActions = {
  diff(shows: (path: string) => boolean, maxBytes: number): Promise<string>;
  log(path: string | undefined): Promise<string>;
  commit(message: string): Promise<string>;
  merge(): Promise<string>;
  /** Present only where the owner has turned it on. */
  push?: (() => Promise<string>) | undefined;
};
