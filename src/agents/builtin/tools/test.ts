import { z } from 'zod';
import { execute, tell } from './run.ts';
import { tool } from './tool.ts';

/** Enough for a runner's totals. */
const GREEN_CHARS = 400;

export const test = tool({
  name: 'test',
  description: 'Run the gates that your work must pass, or one of them.',
  effect: 'checks',
  parameters: z.object({ gate: z.string().optional() }),
  async use({ gate }, bench) {
    const all = Object.entries(bench.gates);
    if (all.length === 0) return 'There are no gates. Use run.';
    const named = all.filter(([name]) => name.toLowerCase() === gate?.toLowerCase());
    const chosen = named.length > 0 ? named : all;
    const told = gate && named.length === 0 ? [`No gate is called "${gate}", so all were run.`] : [];
    for (const [name, command] of chosen) {
      const ran = await execute(command, bench);
      const green = ran.end === 'exit' && ran.exitCode === 0;
      const room = green ? GREEN_CHARS : Math.max(GREEN_CHARS, bench.maxChars / 2 / chosen.length);
      told.push(`${name} (${command}) ${green ? 'passed' : 'FAILED'}. ${tell(ran, bench, room)}`);
    }
    return told.join('\n\n');
  },
});
