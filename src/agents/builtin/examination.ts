// What `doctor` tries beyond a reply: whether the model calls tools, and whether its window is what it is taken to be.
import { Mistake } from '../../loop/mistake.ts';
import type { AgentSetup } from '../agent.ts';
import { type Model, openModel } from './model/model.ts';
import { PROMPT, SILENCE_MS } from './probe.ts';
import { DEFAULT_WINDOW } from './room.ts';

/** Enough to pass the small windows that servers fall back on, at a small price. */
const MOST_TRIED = 24_000;

/** Gives what it found, or throws a Mistake that says how to mend it. */
export async function examineModel(setup: AgentSetup, signal: AbortSignal): Promise<string> {
  const { contextWindow, ...settings } = setup.settings;
  await using model = openModel({ ...setup, settings });
  const outcome = await model.complete(PROMPT, { signal, silenceMs: SILENCE_MS });
  if (outcome.is !== 'reply' || !outcome.calls.some(({ name }) => name === 'ready')) {
    throw new Mistake(
      `${model.name} answers, but did not call the tool that it was told to.\nChoose a model that calls tools, and turn them on in its server (llama-server: --jinja; vLLM: --enable-auto-tool-choice).`,
    );
  }
  const stated = await model.window(signal);
  const window = contextWindow ?? stated ?? DEFAULT_WINDOW;
  if (stated !== null && stated < window) {
    throw tooSmall(`${model.name} has a window of ${stated} tokens, but agent.contextWindow says ${window}.`);
  }
  if (stated !== null) return `calls tools, and has a window of ${window} tokens`;
  const tried = await tryWindow(model, window, signal);
  return `calls tools, and took a prompt of ${tried} tokens; its window is taken to be ${window}`;
}

/** A server that cuts a prompt counts only what it kept, and each of these words is a token at least. */
async function tryWindow(model: Model, window: number, signal: AbortSignal): Promise<number> {
  const words = Math.min(MOST_TRIED, Math.floor(window * 0.75));
  const messages = [{ is: 'user', text: `${'word '.repeat(words)}\nCall ready.` } as const];
  const outcome = await model.complete({ ...PROMPT, messages }, { signal, silenceMs: SILENCE_MS });
  const taken = `Its window is taken to be ${window} tokens, but`;
  if (outcome.is === 'reply' && outcome.usage.inputTokens < words) {
    throw tooSmall(`${taken} the server silently cut a prompt of ${words} to ${outcome.usage.inputTokens}.`);
  }
  if (outcome.is === 'reply' || outcome.is === 'garbled') return words;
  throw tooSmall(`${taken} a prompt of ${words} failed: ${outcome.detail.replace(/\s+/g, ' ')}`);
}

const tooSmall = (found: string) =>
  new Mistake(
    `${found}\nGive the model a larger window (Ollama: OLLAMA_CONTEXT_LENGTH), or set agent.contextWindow to the real one.`,
  );
