import { z } from 'zod';
import type { ToolDefinition } from '../model/dialect.ts';
import type { ReportTool, ToolResponse } from './agent.ts';
import { parseArguments } from './arguments.ts';

/** A pass that is resumed after it reported is not run again: `receive` just gets the same input once more. */
export function reportTool<S extends z.ZodType, Report>(
  name: string,
  description: string,
  parameters: S,
  receive: (input: z.infer<S>) => ToolResponse<Report> | Promise<ToolResponse<Report>>,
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

/** Limits are checked here, not at the server: they cost tokens, and some servers cannot compile them into a grammar. */
const UNSENT =
  'minimum maximum exclusiveMinimum minLength maxLength maxItems pattern format propertyNames'.split(' ');

export function toolDefinition({
  name,
  description,
  parameters,
}: Omit<ReportTool<unknown>, 'receive'>): ToolDefinition {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(parameters, {
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      for (const keyword of UNSENT) delete jsonSchema[keyword];
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return { name, description, parameters: schema };
}
