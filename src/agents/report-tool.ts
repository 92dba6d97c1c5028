import type { z } from 'zod';
import type { Reception, ReportTool } from './agent.ts';
import { parseArguments } from './arguments.ts';

/** A pass that is resumed after it reported is not run again: `receive` just gets the same input once more. */
export function reportTool<S extends z.ZodType, Report>(
  name: string,
  description: string,
  parameters: S,
  receive: (input: z.infer<S>) => Reception<Report> | Promise<Reception<Report>>,
): ReportTool<Report> {
  return {
    name,
    description,
    parameters,
    async receive(input) {
      const parsed = parseArguments(name, parameters, input);
      return 'fault' in parsed ? { reply: parsed.fault } : receive(parsed.input);
    },
  };
}
