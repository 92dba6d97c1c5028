import type { OnProgress } from '../home/tools.ts';
import type { Pin, Settings } from '../loop/settings.ts';
import type { Ref } from '../loop/texts.ts';
import { pinSibling } from '../repo/context.ts';
import type { Repository } from '../repo/repository.ts';
import { putText } from '../repo/texts.ts';

/** Pins each sibling repository at its present commit. A moved pin thus counts as a change of settings. */
export async function storeSettings(
  repo: Repository,
  settings: Settings,
  onProgress?: OnProgress,
): Promise<Ref<Settings>> {
  if (!settings.context) return putText(repo, settings);
  const pins: Pin[] = [];
  for (const path of settings.context) {
    const { dirty, ...pin } = await pinSibling(repo, path);
    onProgress?.(
      `${path} is pinned at ${pin.commit.slice(0, 7)}${dirty ? ', without its uncommitted files' : ''}.`,
    );
    pins.push(pin);
  }
  return putText(repo, { ...settings, pins });
}
