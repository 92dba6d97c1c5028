// Tests a model while the owner is present: one call before a loop starts, and tool use and context window for
// `doctor`.
import { UserError } from '../../errors.ts';
import { NO_USAGE } from '../../loop/state/usage.ts';
import { endpointOf } from '../model/endpoint.ts';
import { type Model, openModel } from '../model/model.ts';
import { DEFAULT_WINDOW, windowOf } from '../model/window.ts';
import type { AgentSetup, Probe } from '../pass/agent.ts';

/** Large enough to exceed servers' small default windows, and still cheap. */
const MAX_PROBE_WORDS = 24_000;
/** A local server may have to load the model first. */
const SILENCE_MS = 600_000;
const ENLARGE_WINDOW =
  'Give the model a larger window (Ollama: OLLAMA_CONTEXT_LENGTH), or set agent.contextWindow to the real one.';

/** Includes a tool, so that an endpoint without tool support fails now and not in mid-loop. */
function send(model: Model, signal: AbortSignal, padding = '') {
  const parameters = { type: 'object', properties: {} };
  const tools = [{ name: 'ready', description: 'Say that you are ready.', parameters }];
  const messages = [{ is: 'user', text: `${padding}Call ready.` } as const];
  const prompt = { instructions: 'This is a test of the connection.', messages, tools };
  return model.complete(prompt, { signal, silenceMs: SILENCE_MS });
}

export async function probeModel(setup: AgentSetup, signal: AbortSignal): Promise<Probe> {
  await using model = openModel(setup);
  const outcome = await send(model, signal);
  const { keyName } = endpointOf(setup);
  const billing = keyName ? { subscription: false, words: `billed to the key in ${keyName}` } : undefined;
  const found = { billing, model: model.name, price: model.price, usage: NO_USAGE, setback: null };
  if (outcome.is === 'reply') return { ...found, usage: outcome.usage };
  if (outcome.is === 'garbled') return found;
  return { ...found, setback: 'waitMs' in outcome ? outcome : { is: 'owner', detail: outcome.detail } };
}

/** Returns a description of the model, or throws a UserError that says how to fix it. */
export async function examineModel(setup: AgentSetup, signal: AbortSignal): Promise<string> {
  const { contextWindow, ...settings } = setup.settings;
  await using model = openModel(setup);
  const outcome = await send(model, signal);
  if (outcome.is !== 'reply' || !outcome.calls.some(({ name }) => name === 'ready')) {
    throw new UserError(
      `${model.name} answers, but did not call the tool that it was told to.\nChoose a model that calls tools, and turn them on in its server (llama-server: --jinja; vLLM: --enable-auto-tool-choice).`,
    );
  }
  const stated = await windowOf({ ...setup, settings }, signal);
  const window = contextWindow ?? stated ?? DEFAULT_WINDOW;
  if (stated && stated < window) {
    throw tooSmall(`${model.name} has a window of ${stated} tokens, but agent.contextWindow says ${window}.`);
  }
  if (stated) return `calls tools, and has a window of ${window} tokens`;
  const tried = await tryWindow(model, window, signal);
  return `calls tools, and took a prompt of ${tried} tokens; its window is taken to be ${window}`;
}

/** Detects silent truncation: each word is at least one token, and a server counts only the tokens that it kept. */
async function tryWindow(model: Model, window: number, signal: AbortSignal): Promise<number> {
  const words = Math.min(MAX_PROBE_WORDS, Math.floor(window * 0.75));
  const outcome = await send(model, signal, `${'word '.repeat(words)}\n`);
  const taken = `Its window is taken to be ${window} tokens, but`;
  if (outcome.is === 'reply' && outcome.usage.inputTokens < words) {
    throw tooSmall(`${taken} the server silently cut a prompt of ${words} to ${outcome.usage.inputTokens}.`);
  }
  if (outcome.is === 'reply' || outcome.is === 'garbled') return words;
  throw tooSmall(`${taken} a prompt of ${words} failed: ${outcome.detail.replace(/\s+/g, ' ')}`);
}

const tooSmall = (found: string) => new UserError(`${found}\n${ENLARGE_WINDOW}`);
