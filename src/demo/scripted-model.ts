// An OpenAI-compatible server on loopback whose replies come from a function, not from a model.
// The demo, the tests and the benchmarks share it. It speaks Chat Completions and Responses.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { z } from 'zod';

const Message = z.looseObject({
  type: z.string().optional(),
  role: z.string().optional(),
  content: z.unknown().optional(),
  output: z.unknown().optional(),
});
type Message = z.infer<typeof Message>;

const ChatFunction = z.looseObject({ name: z.string() });
const Tool = z.looseObject({ name: z.string().optional(), function: ChatFunction.optional() });

const Body = z.looseObject({
  model: z.string(),
  instructions: z.string().optional(),
  messages: z.array(Message).optional(),
  input: z.array(Message).optional(),
  tools: z.array(Tool).optional(),
});

/** How prompts/continued.md begins. */
const CONTINUES = 'The pass ended at this call';

export type ScriptRequest = ReturnType<typeof readRequest>;

type Answer = {
  text?: string;
  /** A string for `arguments` is sent as it is. */
  calls?: { name: string; arguments: unknown }[];
  /** By default, a token for every four characters. */
  usage?: { inputTokens: number; outputTokens: number; cachedTokens?: number };
};
type Raw = { status: number; headers?: Record<string, string>; body: unknown };
export type Reply = Answer | Raw;
export type Script = (request: ScriptRequest) => Reply | Promise<Reply>;

const failure = (status: number, message: string): Raw => ({ status, body: { error: { message } } });

export async function serveScript(script: Script): Promise<{ baseUrl: string; close(): Promise<void> }> {
  const server = createServer(async (request, response) => {
    const failed = (error: unknown) => failure(500, `The script failed: ${error}`);
    const { status, headers, body } = await respond(script, request).catch(failed);
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = z.object({ port: z.number() }).parse(server.address());
  return {
    baseUrl: `http://127.0.0.1:${port}/v1`,
    async close() {
      server.closeAllConnections();
      await new Promise((closed) => server.close(closed));
    },
  };
}

async function respond(script: Script, incoming: IncomingMessage): Promise<Raw> {
  const format = FORMATS.get(`${incoming.method} ${incoming.url}`);
  if (!format) return failure(404, `Nothing is served at ${incoming.url}.`);
  const request = readRequest(Body.parse(await json(incoming)), incoming.headers);
  const reply = await script(request);
  if ('status' in reply) return reply;
  const calls = (reply.calls ?? []).map((call, index) => ({
    id: `call_${request.turnInAll}_${index}`,
    name: call.name,
    arguments: typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments),
  }));
  const estimate = { cachedTokens: 0, inputTokens: tokens(request.body), outputTokens: tokens(reply) };
  const usage = { ...estimate, ...reply.usage };
  return { status: 200, body: { model: request.model, ...format({ text: reply.text, calls, usage }) } };
}

function readRequest(body: z.infer<typeof Body>, headers: IncomingHttpHeaders) {
  const messages = body.messages ?? body.input ?? [];
  const first = (role: string) => String(messages.find((message) => message.role === role)?.content ?? '');
  const resultOf = ({ role, type, content, output }: Message) =>
    role === 'tool' || type === 'function_call_output' ? [String(content ?? output)] : [];
  const continues = (message: Message) => resultOf(message).some((text) => text.startsWith(CONTINUES));
  // A script sees a pass that continues a conversation as a new pass, whose brief has grown.
  const inPass = messages.slice(messages.findLastIndex(continues) + 1);
  return {
    model: body.model,
    instructions: body.instructions ?? first('system'),
    brief: [first('user'), ...messages.filter(continues).flatMap(resultOf)].join('\n\n'),
    tools: (body.tools ?? []).map((tool) => tool.function?.name ?? tool.name ?? ''),
    turn: turnsIn(inPass),
    /** With those of the passes that this one continues. */
    turnInAll: turnsIn(messages),
    /** The result of every call so far. */
    results: inPass.flatMap(resultOf),
    body,
    headers,
  };
}

/** Assistant turns. On the Responses API one turn is a run of several items. */
const turnsIn = (messages: Message[]) =>
  messages.filter((message, at) => isFromModel(message) && !isFromModel(messages[at - 1])).length;

const isFromModel = (message: Message | undefined) =>
  message?.role === 'assistant' || message?.type === 'function_call' || message?.type === 'reasoning';

const tokens = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4);

type Turn = {
  text: string | undefined;
  calls: { id: string; name: string; arguments: string }[];
  usage: Required<NonNullable<Answer['usage']>>;
};

function asChatCompletion({ text, calls, usage }: Turn): object {
  const toolCalls = calls.map(({ id, ...call }) => ({ id, type: 'function', function: call }));
  const content = text ?? null;
  const message = { role: 'assistant', content, ...(calls.length && { tool_calls: toolCalls }) };
  return {
    object: 'chat.completion',
    choices: [{ index: 0, message, finish_reason: calls.length ? 'tool_calls' : 'stop' }],
    usage: {
      prompt_tokens: usage.inputTokens,
      completion_tokens: usage.outputTokens,
      prompt_tokens_details: { cached_tokens: usage.cachedTokens },
    },
  };
}

function asResponse({ text, calls, usage }: Turn): object {
  return {
    object: 'response',
    status: 'completed',
    output: [
      ...(text ? [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }] : []),
      ...calls.map(({ id, ...call }) => ({ type: 'function_call', call_id: id, ...call })),
    ],
    usage: {
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      input_tokens_details: { cached_tokens: usage.cachedTokens },
    },
  };
}

const FORMATS = new Map([
  ['POST /v1/chat/completions', asChatCompletion],
  ['POST /v1/responses', asResponse],
]);
