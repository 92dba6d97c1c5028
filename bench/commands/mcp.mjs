// Times the tools of `handoff mcp`, through the SDK's client.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { millisecondsOf, repeat } from '../speed/measures.mjs';
import { metered } from './costs.mjs';

export async function tools(harness, fixture, time, runs) {
  const { args, env, during, read } = metered(harness, ['mcp']);
  const transport = new StdioClientTransport({ command: process.execPath, args, env, cwd: fixture.root });
  const client = new Client({ name: 'bench', version: '1' });
  async function call(name, input) {
    const { isError, content } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(`${name}: ${content[0].text}`);
  }
  const tool = (name, input) =>
    time(`Tool \`${name}\``, () => during(transport.pid, () => call(name, input)));
  try {
    await time('`mcp`, until it answers', async () => ({
      ms: await millisecondsOf(() => client.connect(transport)),
      ...(await read(transport.pid)),
    }));
    const loop = fixture.name;
    await repeat(runs, async (run) => {
      await tool('list', {});
      for (const name of ['status', 'report', 'questions', 'review', 'pause', 'resume'])
        await tool(name, { loop });
      await tool('answer', { loop, question: (await fixture.untilIdle()).id, words: 'Yes.' });
      await fixture.untilIdle();
      await tool('revise', { loop, item: fixture.landed, comments: [{ words: `Make it plainer, ${run}.` }] });
      await fixture.untilIdle();
      await tool('steer', { loop, words: `Keep it short, ${run}.` });
      await fixture.rejectProposal();
    });
    await tool('start', { plan: fixture.plan, name: 'second' });
    await fixture.run(['remove', 'second', '--yes']);
  } finally {
    await client.close();
  }
}
