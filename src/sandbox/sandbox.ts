// One running sandbox with one policy: its steward, its proxy and its private folders.
import { EventEmitter } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { RunningBackend } from './backends/backend.ts';
import { startBubblewrap } from './backends/bubblewrap.ts';
import { startContainer } from './backends/container.ts';
import { startSeatbelt } from './backends/seatbelt.ts';
import { createProxy } from './network/proxy.ts';
import { commandEnvironment } from './policy/environment.ts';
import { planMounts } from './policy/mounts.ts';
import type { Policy } from './policy/policy.ts';
import { hostExecutor } from './processes/executor-client.ts';
import { likelyRefusals } from './refusals.ts';

export type Sandbox = RunningBackend & {
  /** Emits `refusal` for each connection that the proxy turns away. */
  events: EventEmitter;
  explain(failedOutput: string): string[];
};

export function openUnconfined(owner: Record<string, string>): Sandbox {
  const env = commandEnvironment(owner);
  return {
    link: hostExecutor(),
    prefix: [],
    env,
    events: new EventEmitter(),
    explain: () => [],
    close: async () => {},
  };
}

export async function openSandbox(
  policy: Policy,
  { image, owner, parent }: { image: string | undefined; owner: Record<string, string>; parent: string },
): Promise<Sandbox> {
  const events = new EventEmitter().setMaxListeners(0);
  const proxy = createProxy(policy.network, (why) => events.emit('refusal', why));
  const view = planMounts(
    policy.places,
    image ? null : { environment: owner, certificates: policy.setup.certificates },
  );
  const site = { policy, view, proxy, folder: mkdtempSync(join(parent, 'sandbox-')) };
  const started = image
    ? await startContainer(site, image, owner)
    : await (process.platform === 'darwin' ? startSeatbelt(site) : startBubblewrap(site));
  const seen = {
    hidden: [policy.places.home, policy.places.checkout, '/home', '/tmp', '/run', '/var', '/srv', '/mnt'],
    shown: view.mounts.filter(({ access }) => access !== 'hidden').map(({ path }) => path),
    ports: policy.network.ports,
  };
  return { ...started, events, explain: (output) => likelyRefusals(output, seen) };
}
