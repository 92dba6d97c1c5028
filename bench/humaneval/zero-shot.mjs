// The baseline: one call to the same model, with no tools.
import { withoutThinking } from '../../dist/agents/model/calls.js';
import { openModel } from '../../dist/agents/model/model.js';
import { UserError } from '../../dist/errors.js';
import { fenced } from '../../dist/text.js';

const INSTRUCTIONS = 'You are an expert Python programmer. Reply with one complete code block.';
const SILENCE_MS = 600_000;

/** The first code block, which a cap on tokens may have left open; or else the whole reply. */
const codeIn = (reply) => /```[^\n]*\n(.*?)(```|$)/s.exec(reply)?.[1] ?? reply;

export async function zeroShot({ agent }, task, problem) {
  const text = `solution.py:\n${fenced(task.source(problem).trim())}\n\n${task.title(problem)}. ${task.details}`;
  const model = openModel({ settings: agent, environment: process.env });
  const prompt = { instructions: INSTRUCTIONS, messages: [{ is: 'user', text }], tools: [] };
  const outcome = await model
    .complete(prompt, { signal: new AbortController().signal, silenceMs: SILENCE_MS })
    .finally(model[Symbol.asyncDispose]);
  if (outcome.is !== 'reply') throw new UserError(`${outcome.detail}\nRun the same command again to go on.`);
  const answer = task.fromReply(problem, codeIn(withoutThinking(outcome.text)));
  return { answer, usage: outcome.usage, commands: [] };
}
