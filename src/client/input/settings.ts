// handoff.yaml, which is only ever read from the owner's checkout.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Mistake } from '../../loop/mistake.ts';
import { Settings } from '../../loop/settings.ts';
import { didYouMean } from '../nearest.ts';
import { type Parsed, parseDocument } from './document.ts';
import { readSource } from './text.ts';

const FILE = 'handoff.yaml';
const MOST_MEGABYTES = 1;
const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

export async function readSettings(checkout: string): Promise<Settings> {
  const names = await readdir(checkout).catch(() => {
    throw new Mistake(`Cannot read the settings: the checkout ${checkout} has been moved or deleted.`);
  });
  if (!names.includes(FILE)) {
    // Ignoring it would run the loop without the owner's limits and gates.
    const misnamed = names.find((name) => /^\.?handoff\.ya?ml(\.txt)?$/i.test(name));
    if (misnamed) throw new Mistake(`${misnamed} would not be read. Rename it to ${FILE}.`);
    return Settings.parse({});
  }
  const parsed = parseDocument(await readSource(FILE, join(checkout, FILE), MOST_MEGABYTES), Settings);
  assertCoherent(parsed);
  return parsed.value;
}

function assertCoherent({ value: { agent, gates, exclusive, sandbox }, mistakeAt }: Parsed<Settings>): void {
  if (agent.kind === 'command' && !agent.command) {
    throw mistakeAt(['agent', 'kind'], 'agent.kind is "command". Add agent.command, to say what to run.');
  }
  if (agent.kind === 'builtin' && agent.command) {
    const advice = 'Add "kind: command" beside it, or remove it.';
    throw mistakeAt(['agent', 'command'], `the built-in agent would not run agent.command. ${advice}`);
  }
  // The value is not shown, since it is likely the secret itself.
  const nameOnly = 'takes the name of a variable, such as MY_KEY, and not its value.';
  if (agent.apiKeyEnv && !VARIABLE_NAME.test(agent.apiKeyEnv)) {
    throw mistakeAt(['agent', 'apiKeyEnv'], `agent.apiKeyEnv ${nameOnly}`);
  }
  if (typeof sandbox === 'object' && sandbox.variables?.some((name) => !VARIABLE_NAME.test(name))) {
    throw mistakeAt(['sandbox', 'variables'], `each of sandbox.variables ${nameOnly}`);
  }
  const known = Object.keys(gates ?? {});
  for (const [index, gate] of exclusive.entries()) {
    if (known.includes(gate)) continue;
    const advice = didYouMean(gate, known) || ' Add it under "gates".';
    throw mistakeAt(['exclusive', index], `exclusive names "${gate}", which is not a gate.${advice}`);
  }
}
