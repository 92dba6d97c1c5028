// A scripted model that streams in the four vendors' formats. A script sees the same request whatever the format, and
// answers { run }, { write }, { tool, input }, { call }, { text } or { status }; the tools' names are found in the request.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

const [INPUT, OUTPUT] = [1000, 10];
const event = (data) => `${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`;

const anthropic = {
  tools: (body) => body.tools ?? [],
  results: (body) =>
    body.messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result'),
  run: (command) => ({ name: 'Bash', input: { command } }),
  write: (file_path, content) => ({ name: 'Write', input: { file_path, content } }),
  stream: ({ call, text, id }, { model }) => [
    {
      type: 'message_start',
      message: {
        id,
        type: 'message',
        role: 'assistant',
        model,
        content: [],
        usage: { input_tokens: INPUT, output_tokens: 0 },
      },
    },
    {
      type: 'content_block_start',
      index: 0,
      content_block: call ? { type: 'tool_use', id, name: call.name, input: {} } : { type: 'text', text: '' },
    },
    {
      type: 'content_block_delta',
      index: 0,
      delta: call
        ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
        : { type: 'text_delta', text },
    },
    { type: 'content_block_stop', index: 0 },
    {
      type: 'message_delta',
      delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: OUTPUT },
    },
    { type: 'message_stop' },
  ],
};

/** Codex gives its newer models one tool, `exec`, whose script calls the others. The prompt names the engine's. */
const isCodeMode = (body) => body.input.some(({ type }) => type === 'additional_tools');
const nestedTools = (body) =>
  (/gives you these tools: ([\w, ]+)/.exec(JSON.stringify(body.input))?.[1].split(', ') ?? []).map(
    (name) => ({
      name: `mcp__engine__${name}`,
    }),
  );

function callItem({ name, namespace, input }, body) {
  const json = JSON.stringify(input);
  return isCodeMode(body)
    ? {
        type: 'custom_tool_call',
        name: 'exec',
        namespace: 'functions',
        input: `text(await tools.${name}(${json}))`,
      }
    : { type: 'function_call', name, namespace, arguments: json };
}

const responses = {
  tools: (body) =>
    isCodeMode(body)
      ? nestedTools(body)
      : (body.tools ?? []).flatMap(
          (tool) => tool.tools?.map(({ name }) => ({ name, namespace: tool.name })) ?? tool,
        ),
  results: (body) => body.input.filter(({ type }) => type?.endsWith('call_output')),
  run: (cmd, more) => ({ name: 'exec_command', input: { cmd, ...more } }),
  write: (path, content) =>
    responses.run(
      `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+${content}*** End Patch\nEND`,
    ),
  stream({ call, text, id }, body) {
    const item = call
      ? { id, call_id: id, ...callItem(call, body) }
      : { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text }] };
    const usage = { input_tokens: INPUT, output_tokens: OUTPUT, total_tokens: INPUT + OUTPUT };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};

const gemini = {
  tools: (body) => (body.tools ?? []).flatMap(({ functionDeclarations = [] }) => functionDeclarations),
  results: (body) => body.contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse),
  run: (command) => ({ name: 'run_shell_command', input: { command, description: 'As scripted' } }),
  write: (file_path, content) => ({ name: 'write_file', input: { file_path, content } }),
  stream: ({ call, text }) => [
    {
      candidates: [
        {
          content: {
            role: 'model',
            parts: [call ? { functionCall: { name: call.name, args: call.input } } : { text }],
          },
          finishReason: 'STOP',
        },
      ],
      usageMetadata: {
        promptTokenCount: INPUT,
        candidatesTokenCount: OUTPUT,
        totalTokenCount: INPUT + OUTPUT,
      },
    },
  ],
};

const chat = {
  tools: (body) => (body.tools ?? []).map((tool) => tool.function),
  results: (body) => body.messages.filter(({ role }) => role === 'tool'),
  run: (command) => ({ name: 'bash', input: { command, description: 'As scripted' } }),
  write: (filePath, content) => ({ name: 'write', input: { filePath, content } }),
  stream({ call, text, id }) {
    const calls = call && [
      {
        index: 0,
        id,
        type: 'function',
        function: { name: call.name, arguments: JSON.stringify(call.input) },
      },
    ];
    return [
      { id, choices: [{ index: 0, delta: { role: 'assistant', content: text, tool_calls: calls } }] },
      {
        id,
        choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }],
        usage: { prompt_tokens: INPUT, completion_tokens: OUTPUT },
      },
    ];
  },
};

const FORMATS = [
  [/\/messages(\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/:streamGenerateContent/, gemini],
  [/\/chat\/completions$/, chat],
];

export async function serveModel(script) {
  let count = 0;
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const format = FORMATS.find(([path]) => path.test(incoming.url))?.[1];
    if (!format || incoming.method !== 'POST') return void response.writeHead(404).end('{}');
    const sent = await buffer(incoming);
    const isCompressed = incoming.headers['content-encoding'] === 'zstd';
    const body = JSON.parse(isCompressed ? execFileSync('zstd', ['-d'], { input: sent }) : sent);
    const all = format.tools(body);
    const ours = (name) =>
      all.find((tool) => new RegExp(`(engine|docs)_+${name}$`).test(`${tool.namespace}_${tool.name}`));
    const results = format.results(body).map((result) => JSON.stringify(result));
    const request = {
      text: JSON.stringify(body),
      has: ours,
      results,
      turn: results.length,
      headers: incoming.headers,
    };
    // Programs also ask for titles and the like, with no tools.
    if (all.length > 0) requests.push(request);
    const reply = all.length > 0 ? await script(request) : { text: 'A title' };
    if (reply.status) {
      response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
      return void response.end(JSON.stringify(reply.body));
    }
    const call =
      reply.call ||
      (reply.run && format.run(reply.run, reply.more)) ||
      (reply.write && format.write(...reply.write)) ||
      (reply.tool && { ...ours(reply.tool), input: reply.input ?? {} });
    const events = format.stream({ call, text: reply.text, id: `id_${++count}` }, body);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.map(event).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, requests };
}
