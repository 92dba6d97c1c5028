import { z } from 'zod';
import type { Gates } from '../../../loop/settings.ts';
import { gatesLike, runGates } from './gates.ts';
import { tool } from './tool.ts';

/** These toolchains build as they test, so their projects seldom have a gate for it. */
const IMPLIED: [RegExp, string][] = [
  [/^go test\b/, 'go build -o /dev/null ./...'],
  [/^cargo test\b/, 'cargo build'],
];

export function buildsAmong(gates: Gates): Gates {
  const named = gatesLike(gates, /build|compile|type|tsc/i);
  const [, implied] = IMPLIED.find(([tests]) => Object.values(gates).some((gate) => tests.test(gate))) ?? [];
  return Object.keys(named).length === 0 && implied ? { build: implied } : named;
}

export const build = tool({
  name: 'build',
  description: 'Build the project.',
  effect: 'checks',
  parameters: z.object({}),
  use: (_, bench) => runGates(buildsAmong(bench.gates), bench),
});
