import { z } from 'zod';
import type { Gates } from '../../../loop/settings.ts';
import { gatesLike, runGates } from './gates.ts';
import { tool } from './tool.ts';

export const lintersAmong = (gates: Gates): Gates =>
  gatesLike(gates, /lint|\bvet\b|fmt|format|style|clippy|ruff/i);

export const lint = tool({
  name: 'lint',
  description: 'Run the linters.',
  effect: 'checks',
  parameters: z.object({}),
  use: (_, bench) => runGates(lintersAmong(bench.gates), bench),
});
