import type { Billing } from '../../loop/texts.ts';
import { NO_USAGE, type Setback, type Usage } from '../../loop/usage.ts';
import type { AgentSetup } from '../agent.ts';
import type { Prompt } from './model/dialect.ts';
import { endpointOf } from './model/endpoint.ts';
import { openModel } from './model/model.ts';
import type { Price } from './model/prices.ts';

/** A local server may have to load the model first. */
export const SILENCE_MS = 600_000;

/** It offers a tool, so that an endpoint that takes none says so while the owner is still there. */
export const PROMPT: Prompt = {
  instructions: 'This is a test of the connection.',
  messages: [{ is: 'user', text: 'Call ready.' }],
  tools: [
    { name: 'ready', description: 'Say that you are ready.', parameters: { type: 'object', properties: {} } },
  ],
};

export type Probe = {
  usage: Usage;
  setback: Setback | null;
  model: string;
  price: Price | null;
  billing?: Billing | undefined;
};

export async function probeModel(setup: AgentSetup, signal: AbortSignal): Promise<Probe> {
  await using model = openModel(setup);
  const outcome = await model.complete(PROMPT, { signal, silenceMs: SILENCE_MS });
  const { keyName } = endpointOf(setup);
  const billing = keyName ? { subscription: false, words: `billed to the key in ${keyName}` } : undefined;
  const found = { billing, model: model.name, price: model.price, usage: NO_USAGE, setback: null };
  switch (outcome.is) {
    case 'reply':
      return { ...found, usage: outcome.usage };
    case 'garbled':
      return found;
    case 'overflow':
    case 'filtered':
      return { ...found, setback: { is: 'owner', detail: outcome.detail } };
    default:
      return { ...found, setback: outcome };
  }
}
