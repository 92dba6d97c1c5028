// worker.yaml: which repositories a pool's worker serves, and with what endpoints and sandbox.
import { basename } from 'node:path';
import { z } from 'zod';
import { profileOf } from '../agents/acp/programs/profiles.ts';
import { UserError } from '../errors.ts';
import { Settings, Sibling, writtenAgents } from '../loop/schema/settings.ts';

const { agent, notify, sandbox } = Settings.shape;

const Endpoint = agent.unwrap().pick({ kind: true, baseUrl: true, apiKeyEnv: true });
type Endpoint = z.infer<typeof Endpoint>;

const Location = z.string().min(1);
const ServedRemote = z.union([Location, z.strictObject({ url: Location, files: Location.optional() })]);

export const WorkerSettings = z.strictObject({
  repositories: z.array(ServedRemote).min(1),
  /** How many passes run at once, for each repository. */
  passes: z.int().positive().max(64).default(4),
  endpoints: z.array(Endpoint).default([]),
  sandbox,
  notify: notify.unwrap().pick({ webhook: true, webhookEnv: true, command: true }).optional(),
});
export type WorkerSettings = z.infer<typeof WorkerSettings>;

const described = ({ kind = 'builtin', baseUrl, apiKeyEnv }: Endpoint): string =>
  JSON.stringify({ kind, baseUrl: baseUrl?.replace(/\/+$/, ''), apiKeyEnv });

/** A loop's settings come from another machine. They must not redirect the worker's keys or widen its sandbox. */
export function applyWorkerPolicy(worker: WorkerSettings, remote: string, loop: Settings): Settings {
  const { agent, pins = [] } = loop;
  const unoffered = writtenAgents(loop).find(({ agent }) => {
    const needsEndpoint = agent.baseUrl !== undefined || agent.apiKeyEnv !== undefined || profileOf(agent);
    return needsEndpoint && !worker.endpoints.map(described).includes(described(agent));
  });
  if (unoffered) {
    throw new UserError(
      `A worker does not offer the loop's agent. Add ${described(unoffered.agent)} to "endpoints" in each worker's settings, ` +
        `or change "${unoffered.path.join('.')}" in handoff.yaml and resume.`,
    );
  }
  assertApart([`../${basename(remote)}`, ...pins.map(({ path }) => Sibling.parse(path))]);
  return { ...loop, agent: { ...agent, push: false, isForeign: true }, sandbox: worker.sandbox };
}

/** The workspace and its siblings must not be nested, or a symlink in one could put another's folder anywhere. */
function assertApart(paths: string[]): void {
  const folders = paths.map((path) => `${path.normalize().toLowerCase()}/`);
  const clash = folders.findIndex((inner, at) =>
    folders.some((outer, other) => other !== at && inner.startsWith(outer)),
  );
  if (clash < 0) return;
  throw new UserError(
    `On a worker, ${paths[clash]} would share its place with the loop's repository or another of "context". ` +
      'Change "context" in handoff.yaml, and resume.',
  );
}
