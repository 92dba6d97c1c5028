// One running sandbox with one policy: its executor, its proxy and its private folders.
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
  /** The restrictions that probably made a command fail. */
  explain(failedOutput: string): string[];
};

export function openUnconfined(owner: Record<string, string>): Sandbox {
  const backend = {
    executor: hostExecutor(),
    prefix: [],
    env: commandEnvironment(owner),
    close: async () => {},
  };
  return { ...backend, events: new EventEmitter(), explain: () => [] };
}

export async function openSandbox(
  policy: Policy,
  { image, owner, parent }: { image: string | undefined; owner: Record<string, string>; parent: string },
): Promise<Sandbox> {
  const events = new EventEmitter().setMaxListeners(0);
  const proxy = createProxy(policy.network, (why) => events.emit('refusal', why));
  const machine = image ? null : { environment: owner, certificates: policy.setup.certificates };
  const plan = planMounts(policy.paths, machine);
  const input = { policy, plan, proxy, folder: mkdtempSync(join(parent, 'sandbox-')) };
  const started = image
    ? await startContainer(input, image, owner)
    : await (process.platform === 'darwin' ? startSeatbelt(input) : startBubblewrap(input));
  const seen = {
    hidden: [policy.paths.home, policy.paths.checkout, '/home', '/tmp', '/run', '/var', '/srv', '/mnt'],
    shown: plan.mounts.filter(({ access }) => access !== 'hidden').map(({ path }) => path),
    ports: policy.network.ports,
  };
  return { ...started, events, explain: (output) => likelyRefusals(output, seen) };
}
