// Takes what is secret out of the `notify` settings, before they are stored.

import { UserError } from '../../errors.ts';
import type { Environment } from '../../home/loop-files.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { Settings } from '../../loop/schema/settings.ts';
import { asVariables, channelsIn } from '../../notify/channels.ts';
import { ownerGit } from '../../repo/git/run.ts';
import { pick } from '../../sandbox/policy/environment.ts';

const DESKTOP_VARIABLES = ['DBUS_SESSION_BUS_ADDRESS', 'XDG_RUNTIME_DIR', 'DISPLAY', 'WAYLAND_DISPLAY'];
const USE_A_VARIABLE = 'Put the URL in a variable, and name that with notify.webhookEnv.';

/** `before` is the loop's stored environment, which supplies any variable that this shell lacks. */
export async function extractNotifySecrets(
  checkout: string,
  { notify, ...rest }: Settings,
  before: Environment,
  onProgress?: OnProgress,
): Promise<{ settings: Settings; secrets: Environment }> {
  if (!notify) return { settings: rest, secrets: {} };
  const { desktop, webhook: written, webhookEnv, command, gather, remind } = notify;
  if (written && webhookEnv)
    throw new UserError('handoff.yaml: give notify.webhook or notify.webhookEnv, not both.');
  if (written) await assertUncommitted(checkout, written, onProgress);
  const kept = channelsIn(before);
  const webhook = written ?? (webhookEnv && webhookIn(webhookEnv, kept.webhook));
  if (!desktop && !webhook && !command) return { settings: rest, secrets: {} };

  const named = [...DESKTOP_VARIABLES, ...(command?.match(/(?<=\$\{?)[A-Za-z_]\w*/g) ?? [])];
  const variables = pick({ ...kept.variables, ...process.env }, (name) => named.includes(name));
  return {
    settings: { ...rest, notify: { desktop, gather, remind } },
    secrets: asVariables({ desktop, webhook, command, variables }),
  };
}

/** No message shows the name or the value, since either may be the URL. */
function webhookIn(name: string, kept: string | undefined): string {
  const fault = (what: string) => new UserError(`handoff.yaml: notify.webhookEnv ${what}`);
  if (!/^[A-Za-z_]\w*$/.test(name))
    throw fault('takes the name of a variable, such as MY_WEBHOOK, and not its value.');
  const url = process.env[name]?.trim() || kept;
  if (!url) throw fault(`names ${name}, which this shell does not set.`);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw fault(`names ${name}, which does not hold a URL that starts with http:// or https://.`);
  }
  return url;
}

/** Anyone who has the URL can post to it, so it is a secret unless it is on loopback. */
async function assertUncommitted(checkout: string, url: string, onProgress?: OnProgress): Promise<void> {
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname)) return;
  const [committed, ignored] = await Promise.all([
    ownerGit(checkout, ['cat-file', 'blob', 'HEAD:handoff.yaml'], { okCodes: [128] }),
    ownerGit(checkout, ['check-ignore', '--quiet', 'handoff.yaml'], { okCodes: [1, 128] }),
  ]);
  if (committed.text.includes(url)) {
    throw new UserError(
      `handoff.yaml is committed with notify.webhook in it, where agents can read it. Replace that webhook. ${USE_A_VARIABLE}`,
    );
  }
  if (ignored.code !== 0) onProgress?.(`notify.webhook is a secret, so do not commit it. ${USE_A_VARIABLE}`);
}
