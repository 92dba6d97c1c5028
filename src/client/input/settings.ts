// handoff.yaml, which is read from the owner's checkout or their base branch, and never from a workspace.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { profileOf, speaksAcp } from '../../agents/acp/programs/profiles.ts';
import { UserError } from '../../errors.ts';
import { type AgentSettings, Settings, writtenAgents } from '../../loop/schema/settings.ts';
import { didYouMean } from './did-you-mean.ts';
import { openDocument, type Parsed } from './document.ts';
import { type NamedText, readSource } from './read-text.ts';

export const SETTINGS_FILE = 'handoff.yaml';
const MAX_MEGABYTES = 1;
const VARIABLE_NAME = /^[A-Za-z_]\w*$/;
/** The value is not shown, since it is likely the secret itself. */
const NAME_ONLY = 'takes the name of a variable, such as MY_KEY, and not its value.';
const BUILTIN_ONLY = ['api', 'turns', 'tokens', 'embeddingModel', 'push'] as const;

export async function readSettings(checkout: string): Promise<Settings> {
  const names = await readdir(checkout).catch(() => {
    throw new UserError(`Cannot read the settings: the checkout ${checkout} has been moved or deleted.`);
  });
  if (!names.includes(SETTINGS_FILE)) {
    // Ignoring it would run the loop without the owner's limits and gates.
    const misnamed = names.find((name) => /^\.?handoff\.ya?ml(\.txt)?$/i.test(name));
    if (misnamed) throw new UserError(`${misnamed} would not be read. Rename it to ${SETTINGS_FILE}.`);
    return Settings.parse({});
  }
  return parseSettings(await readSource(SETTINGS_FILE, join(checkout, SETTINGS_FILE), MAX_MEGABYTES));
}

export function parseSettings(source: NamedText): Settings {
  const parsed = openDocument(source).read(Settings);
  assertConsistent(parsed);
  return parsed.value;
}

function assertAgentConsistent(
  { value, errorAt }: Parsed<Settings>,
  path: PropertyKey[],
  agent: AgentSettings,
) {
  const { sandbox } = value;
  const { kind = 'builtin' } = agent;
  const name = path.join('.');
  const error = (key: string, message: string) => errorAt([...path, key], message);
  const runsCommand = kind === 'command' || kind === 'acp';
  if (runsCommand && !agent.command)
    throw error('kind', `${name}.kind is "${kind}". Add ${name}.command, to say what to run.`);
  const unused = speaksAcp(agent) && BUILTIN_ONLY.find((key) => agent[key]);
  if (unused) throw error(unused, `${name}.${unused} is for the built-in agent, not for ${kind}. Remove it.`);
  if (kind === 'command' && agent.permissions)
    throw error(
      'permissions',
      'a command agent asks for no permission, so these rules would have no effect.',
    );
  if (kind === 'command' && agent.mcpServers)
    throw error(
      'mcpServers',
      'a command agent is given no tools. Have the command start these servers itself.',
    );
  if (kind === 'command' && path.includes('fallbackModels'))
    throw error('kind', 'a command cannot take over a pass from a model. Use "kind: acp", or remove it.');
  if (profileOf(agent) && typeof sandbox === 'object' && sandbox.image) {
    const advice = 'Install it in the image, and use "kind: acp" with its command.';
    throw error('kind', `this machine's ${kind} cannot run in sandbox.image. ${advice}`);
  }
  if (!runsCommand && agent.command) {
    const who = kind === 'builtin' ? 'the built-in agent' : kind;
    const advice = kind === 'builtin' ? 'Add "kind: command" beside it' : 'Use "kind: acp"';
    throw error('command', `${who} would not run ${name}.command. ${advice}, or remove it.`);
  }
  if (agent.apiKeyEnv && !VARIABLE_NAME.test(agent.apiKeyEnv))
    throw error('apiKeyEnv', `${name}.apiKeyEnv ${NAME_ONLY}`);
}

function assertConsistent(parsed: Parsed<Settings>): void {
  const { value, errorAt } = parsed;
  const { gates, fullGates = {}, affected = [], exclusive, sandbox, context = [] } = value;
  for (const { path, agent } of writtenAgents(value)) assertAgentConsistent(parsed, path, agent);
  if (typeof sandbox === 'object' && sandbox.variables?.some((name) => !VARIABLE_NAME.test(name)))
    throw errorAt(['sandbox', 'variables'], `each of sandbox.variables ${NAME_ONLY}`);

  const full = Object.keys(fullGates);
  const twice = full.find((name) => Object.hasOwn(gates ?? {}, name));
  if (twice) throw errorAt(['fullGates', twice], `"${twice}" is under both gates and fullGates. Rename one.`);
  for (const [index, gate] of affected.entries()) {
    if (full.includes(gate)) continue;
    const advice = didYouMean(gate, full) || ' Add it under "fullGates".';
    throw errorAt(['affected', index], `affected names "${gate}", which is not a full gate.${advice}`);
  }

  const known = [...Object.keys(gates ?? {}), ...full];
  for (const [index, gate] of exclusive.entries()) {
    if (known.includes(gate)) continue;
    const advice = didYouMean(gate, known) || ' Add it under "gates".';
    throw errorAt(['exclusive', index], `exclusive names "${gate}", which is not a gate.${advice}`);
  }

  for (const [index, path] of context.entries()) {
    const outer = context.find((other, at) => at !== index && `${path}/`.startsWith(`${other}/`));
    if (outer) throw errorAt(['context', index], `context names ${path}, and ${outer} as well. Keep one.`);
  }
}
