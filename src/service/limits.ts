// The service's waits, which the owner can set.
import { UserError } from '../errors.ts';

export function serviceLimits() {
  return {
    /** How long the service stays with nothing to run or wait for. */
    idleSeconds: seconds('HANDOFF_IDLE_SECONDS', 600),
    /** How long the server or the worker may give no sign of life before it is replaced. */
    hangSeconds: seconds('HANDOFF_HANG_SECONDS', 90),
  };
}

function seconds(variable: string, byDefault: number): number {
  const setting = process.env[variable] || byDefault;
  if (Number(setting) > 0) return Number(setting);
  throw new UserError(`${variable} is "${setting}". Set it to a number of seconds above zero, or unset it.`);
}
