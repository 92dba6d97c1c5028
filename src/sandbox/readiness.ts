import type { Settings } from '../loop/settings.ts';

/** Describes the confinement that commands will get. */
export async function ensureSandbox(
  _sandbox: Settings['sandbox'],
  _onProgress?: (line: string) => void,
): Promise<string> {
  return 'none: commands run unconfined';
}
