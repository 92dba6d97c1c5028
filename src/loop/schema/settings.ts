import { z } from 'zod';

const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const LONGEST_TIMEOUT = 20 * MILLISECONDS.d;

/** "90s", "10m" or "2h", as milliseconds. */
export const Duration = z
  .string({ error: 'expected a duration such as 90s, 10m or 2h' })
  .regex(/^\d+(\.\d+)? ?(ms|s|m|h|d)$/i, 'expected a duration such as 90s, 10m or 2h')
  .transform((text) => {
    const unit = Object.entries(MILLISECONDS).find(([name]) => text.toLowerCase().endsWith(name));
    return Math.round(Number.parseFloat(text) * (unit?.[1] ?? 0));
  })
  .pipe(z.number().positive('expected a duration above zero'));

const Timeout = Duration.pipe(z.number().max(LONGEST_TIMEOUT, 'expected at most 20d'));
const Count = z.int().positive();

const A_SIZE = 'expected a size such as 500MB or 8GB';
/** As bytes. A KB is 1,024 of them. */
const Bytes = z
  .string({ error: A_SIZE })
  .regex(/^\d+(\.\d+)? ?[MGT](i?B)?$/i, A_SIZE)
  .transform((text) => {
    const power = [/M/i, /G/i, /T/i].findIndex((unit) => unit.test(text)) + 2;
    return Math.round(Number.parseFloat(text) * 1024 ** power);
  })
  .pipe(z.number().positive('expected a size above zero'));

export const Command = z.string().trim().min(1, 'expected a shell command');
export const Globs = z.array(z.string().min(1));
export const Gates = z.record(z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}_.: -]{0,63}$/u), Command);
export type Gates = z.infer<typeof Gates>;

/** What the sandbox lets through beyond its defaults. */
export const Grants = z.strictObject({
  hosts: z.array(z.string().min(1)).optional(),
  ports: z.array(z.int().min(1).max(65_535)).optional(),
  paths: z.array(z.string().min(1)).optional(),
  files: z.array(z.string().min(1)).optional(),
  variables: z.array(z.string().min(1)).optional(),
});
export type Grants = z.infer<typeof Grants>;

/** US dollars for a million tokens. */
const Price = z.strictObject({
  input: z.number().nonnegative(),
  cachedInput: z.number().nonnegative().optional(),
  output: z.number().nonnegative(),
});

/** What a permission rule can name. `read` and `write` each stand for a family of tools. */
const RULED_TOOLS =
  'read ls find grep cat retrieve syntax write edit insert delete run build lint test git fetch other'.split(
    ' ',
  );
export const PERMISSION_RULE = new RegExp(`^(?:\\*|(${RULED_TOOLS.join('|')}) *(?:\\((.+)\\))?)$`, 'i');

const Rules = z.array(
  z
    .string()
    .trim()
    .refine(
      (rule) => PERMISSION_RULE.test(rule),
      `expected a rule such as write or run(git push *), on one of: ${RULED_TOOLS.join(', ')}`,
    ),
);
const ToolPermissions = z.strictObject({ allow: Rules, ask: Rules, deny: Rules }).partial();
export type ToolPermissions = z.infer<typeof ToolPermissions>;

const Member = z.strictObject({
  name: z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}_. -]{0,39}$/u, 'expected a short name, such as reviewer'),
  instructions: z.string().max(20_000).default(''),
  model: z.string().min(1).optional(),
  /** On top of `agent.permissions`, which they can only tighten. */
  permissions: ToolPermissions.optional(),
  /** Calls in one turn of a round robin. */
  operations: Count.default(5),
  /** The higher goes first. Equals go in the order in which they are listed. */
  priority: z.number().default(0),
});

const Team = z.strictObject({
  schedule: z.enum(['token', 'roundRobin', 'priority']).default('token'),
  agents: z
    .array(Member)
    .min(2, 'a team has at least two agents')
    .max(8)
    .refine(
      (all) => new Set(all.map(({ name }) => name)).size === all.length,
      'two agents have the same name',
    ),
});
export type Team = z.infer<typeof Team>;

const Texts = z.record(z.string().min(1), z.string());

/** In the form that other MCP clients take, so that an entry can be pasted. */
const McpServer = z
  .strictObject({
    type: z.enum(['stdio', 'http']).optional(),
    command: Command.optional(),
    args: z.array(z.string()).optional(),
    env: Texts.optional(),
    url: z.url({ protocol: /^https?$/ }).optional(),
    headers: Texts.optional(),
  })
  .refine(({ command, url }) => !command !== !url, 'expected either a command or a url');
export type McpServer = z.infer<typeof McpServer>;

const ServerName = z
  .string()
  .regex(/^(?!engine($|_))[\w-]{1,32}$/i, 'expected a short name such as docs, and not "engine"');

/** A variable of the owner's, in an MCP server's settings. */
export const VARIABLE_REFERENCE = /\$\{([A-Za-z_]\w*)\}/g;

export const variablesNamedIn = ({ apiKeyEnv, mcpServers = {} }: AgentSettings): string[] => [
  ...(apiKeyEnv ? [apiKeyEnv] : []),
  ...[...JSON.stringify(mcpServers).matchAll(VARIABLE_REFERENCE)].map(([, name = '']) => name),
];

const OneAgent = z.strictObject({
  /** Left out, it is chosen when the loop starts, from what the owner has. */
  kind: z.enum(['builtin', 'claude', 'codex', 'gemini', 'opencode', 'acp', 'command']).optional(),
  model: z.string().min(1).optional(),
  /** Takes over an item on which `model` makes no progress. */
  strongerModel: z.string().min(1).optional(),
  discoveryModel: z.string().min(1).optional(),
  reviewModel: z.string().min(1).optional(),
  /** For `retrieve`. Left out, it is one that the endpoint lists; "none" keeps to the lexical index. */
  embeddingModel: z.string().min(1).optional(),
  baseUrl: z.url({ protocol: /^https?$/ }).optional(),
  api: z.enum(['chat', 'responses', 'messages']).optional(),
  /** How much the model reasons. */
  effort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).optional(),
  apiKeyEnv: z.string().min(1).optional(),
  contextWindow: z.int().min(2048).optional(),
  /** Model calls in one pass. */
  turns: Count.optional(),
  /** Tokens in one pass, over all its calls. */
  tokens: Count.optional(),
  prices: z.record(z.string(), Price).optional(),
  command: Command.optional(),
  permissions: ToolPermissions.optional(),
  /** Lets the built-in agent push what has landed. */
  push: z.boolean().optional(),
  team: Team.optional(),
  /** The owner's own tools. */
  mcpServers: z.record(ServerName, McpServer).optional(),
});

const AgentSettings = OneAgent.extend({
  /** Tried in order when `model` is limited or down: another model's name, or another agent. */
  fallbackModels: z.array(z.union([z.string().min(1), OneAgent])).optional(),
});
/** `isForeign` is added by a pool's worker: these settings come from another machine, so they get no access to the worker's files. */
export type AgentSettings = z.infer<typeof AgentSettings> & { isForeign?: true };

/** Each agent as it is written in the settings, with its place there. */
export function writtenAgents({
  agent,
  reviewer,
}: Settings): { path: (string | number)[]; agent: AgentSettings }[] {
  return Object.entries({ agent, ...(reviewer && { reviewer }) }).flatMap(([key, main]) => [
    { path: [key], agent: main },
    ...(main.fallbackModels ?? []).flatMap((fallback, index) =>
      typeof fallback === 'string' ? [] : [{ path: [key, 'fallbackModels', index], agent: fallback }],
    ),
  ]);
}

export const BudgetSettings = z.strictObject({
  usd: z.number().positive().optional(),
  tokens: Count.optional(),
  passes: Count.optional(),
  time: Duration.optional(),
});

const Notify = z.strictObject({
  desktop: z.boolean().default(false),
  webhook: z.url({ protocol: /^https?$/ }).optional(),
  /** Names the variable that holds the webhook's URL. */
  webhookEnv: z.string().min(1).optional(),
  command: Command.optional(),
  /** What happens within this time of an event goes into the same notification. */
  gather: Timeout.prefault('5s'),
  /** How long a question is open before the one reminder of it. */
  remind: z.union([z.literal('never'), Timeout]).prefault('4h'),
});

/** Read without a trailing slash. */
export const Sibling = z
  .string()
  .trim()
  .regex(/^\.\.(\/(?!\.\.?(\/|$))[^/\\\n]+)+\/?$/, 'expected a path beside this repository, such as ../lib')
  .transform((path) => path.replace(/\/$/, ''));

/** A sibling repository, as the loop sees it until the next `resume`. */
export type Pin = { path: string; commit: string; tree: string };

/** `handoff.yaml`. Defaults that depend on the plan or the baseline are worked out in limits.ts. */
export const Settings = z.strictObject({
  agent: AgentSettings.prefault({}),
  /** Who reviews each change, where that is not `agent`. */
  reviewer: AgentSettings.optional(),
  setup: Command.optional(),
  gates: Gates.optional(),
  /** Too slow for every item: they run in the background, and must be green before delivery. */
  fullGates: Gates.optional(),
  /** Full gates of which each item runs the tests that its change affects. */
  affected: z.array(z.string()).optional(),
  /** Rewrites the files of each change before it is gated. False turns off the one that discovery names. */
  format: z.union([Command, z.literal(false)]).optional(),
  /** False skips the owner's commit hooks. */
  hooks: z.boolean().optional(),
  /** Gates that cannot run side by side, because of a fixed port or one database. */
  exclusive: z.array(z.string()).default([]),
  tests: Globs.optional(),
  protect: Globs.default([]),
  context: z.array(Sibling).max(20).optional(),
  review: z.boolean().optional(),
  parallel: Count.max(64).optional(),
  attempts: Count.max(100).optional(),
  /** A tree search for an item that would otherwise park: attempts from one snapshot, and in all. */
  search: z
    .strictObject({ width: Count.min(2).max(8).default(2), attempts: Count.max(50).default(6) })
    .optional(),
  budget: BudgetSettings.default({}),
  timeouts: z
    .strictObject({
      pass: Timeout,
      idle: Timeout,
      gate: Timeout,
      fullGate: Timeout,
      /** Workers send a heartbeat every five seconds. */
      worker: Timeout.pipe(z.number().min(10_000, 'expected at least 10s')),
    })
    .partial()
    .default({}),
  /** `memory` and `disk` are for the commands of one pass or one run of the gates, and `cache` for the repository. */
  limits: z.strictObject({ memory: Bytes, disk: Bytes, cache: Bytes }).partial().optional(),
  notify: Notify.optional(),
  /** A git remote of the checkout. The loop is run by the workers that serve it. */
  remote: z.string().min(1).optional(),
  sandbox: z
    .union([z.enum(['auto', 'none']), Grants.extend({ image: z.string().min(1).optional() })])
    .default('auto'),
});
/** `pins` are not in the file: the engine adds them when a loop stores its settings. */
export type Settings = z.infer<typeof Settings> & { agent: AgentSettings; pins?: Pin[] };
