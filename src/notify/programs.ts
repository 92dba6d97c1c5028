// The desktop, and the owner's own command. The text reaches them as data, and is never part of a command line
// that a shell reads. Each gives why it failed, or null.
import { execa } from 'execa';
import type { Notification } from './message.ts';

const TIMEOUT_MS = 30_000;

type Place = { cwd: string; env: Record<string, string>; signal: AbortSignal };

async function run(program: string, args: string[], input: string, { cwd, env, signal }: Place) {
  const running = execa(program, args, {
    ...{ cwd, env, input, cancelSignal: signal },
    extendEnv: false,
    // With no pipe to hold open, whatever the program leaves running does not keep this waiting.
    stdout: 'ignore',
    stderr: 'ignore',
    detached: true,
    timeout: TIMEOUT_MS,
    reject: false,
  });
  const { failed, timedOut, isCanceled, exitCode, code } = await running;
  if ((timedOut || isCanceled) && running.pid) endGroup(running.pid);
  signal.throwIfAborted();
  if (!failed) return null;
  if (timedOut) return `it did not end in ${TIMEOUT_MS / 1000} s`;
  return code === 'ENOENT'
    ? `${program} is not installed`
    : `it exited with ${exitCode ?? code ?? 'a signal'}`;
}

function endGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // It had started nothing.
  }
}

export function showOnDesktop({ title, body }: Notification, place: Place): Promise<string | null> {
  if (process.platform === 'darwin') {
    const script = [
      'on run given',
      'display notification (item 2 of given) with title (item 1 of given)',
      'end run',
    ];
    return run('osascript', [...script.flatMap((line) => ['-e', line]), title, body], '', place);
  }
  // notify-send reads backslash escapes in the body, and the desktop then reads markup.
  const plain = body.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return run('notify-send', ['--app-name=Handoff', '--', title, plain], '', place);
}

export function runCommand(
  command: string,
  notification: Notification,
  place: Place,
): Promise<string | null> {
  const { loop, event, isReminder, title, body } = notification;
  const told = {
    HANDOFF_LOOP: loop,
    HANDOFF_EVENT: event,
    HANDOFF_REMINDER: isReminder ? '1' : '',
    HANDOFF_TITLE: title,
    HANDOFF_MESSAGE: body,
  };
  return run('/bin/sh', ['-c', command], `${title}\n${body}\n`, { ...place, env: { ...place.env, ...told } });
}
