// `go test -json` wraps each line of its usual output in an event, among events that print nothing.
import { z } from 'zod';
import { parseJson } from '../../format.ts';

const Event = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().optional(),
});

export function goEventIn(line: string): z.infer<typeof Event> | null {
  if (!/^\{"(Time|Action|ImportPath)":/.test(line)) return null;
  return Event.safeParse(parseJson(line)).data ?? null;
}

/** Output with each `go test -json` event replaced by the text that it carries. */
export function withoutGoEvents(output: string): string {
  return output.replace(/^\{.*\n?/gm, (line) => {
    const event = goEventIn(line);
    return event ? (event.Output ?? '') : line;
  });
}
