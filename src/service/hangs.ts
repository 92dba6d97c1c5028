// A child that is frozen or deadlocked keeps its seat, so it has to be killed before it can be replaced.
import { takesCalls } from './embedded-server.ts';
import { serviceLimits } from './limits.ts';
import { log } from './logs.ts';
import { type Child, lastPulse, occupant, signal } from './seats.ts';

/**
 * Gives a function to call once a second. It counts those calls and not the time, so that a laptop's sleep is not
 * taken for a hang.
 */
export function watchForHang(child: Child): () => Promise<void> {
  const { hangSeconds } = serviceLimits();
  let last = { pid: 0, pulse: 0, silentSeconds: 0 };

  return async () => {
    const present = occupant(child);
    if (!present) return;
    const { pid, ports } = present;
    const pulse = lastPulse(child);
    const isAlive = child === 'server' && ports ? await takesCalls(ports) : pulse !== last.pulse;
    last = { pid, pulse, silentSeconds: isAlive || pid !== last.pid ? 0 : last.silentSeconds + 1 };
    if (last.silentSeconds < hangSeconds || occupant(child)?.pid !== pid) return;
    log(`The ${child} has hung`);
    signal(pid, 'SIGKILL');
  };
}
