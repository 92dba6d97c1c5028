// Where notifications go. A webhook's URL is a secret, and a command may hold one, so both are kept with the owner's
// keys in the loop's private file, and never with the settings, which agents can read.
import { z } from 'zod';

const Channels = z.object({
  desktop: z.boolean().default(false),
  webhook: z.string().optional(),
  command: z.string().optional(),
  /** The variables from the owner's shell that desktop notifications and the command need. */
  variables: z.record(z.string(), z.string()).default({}),
});
export type Channels = z.infer<typeof Channels>;

export const channelsIn = (environment: Record<string, string>): Channels =>
  Channels.parse(JSON.parse(environment.HANDOFF_NOTIFY_SECRET ?? '{}'));

/** The URL also gets a variable of its own, so that it is redacted when it appears alone. */
export const asVariables = (channels: Channels): Record<string, string> => ({
  HANDOFF_NOTIFY_SECRET: JSON.stringify(channels),
  ...(channels.webhook && { HANDOFF_WEBHOOK_SECRET: channels.webhook }),
});
