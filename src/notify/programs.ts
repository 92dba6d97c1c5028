// Notifies through the desktop or the owner's command. The text is passed as data, never as part of a shell command.
// Each function returns why it failed, or null.
import { execa } from 'execa';
import type { Notification } from './message.ts';

const TIMEOUT_MS = 30_000;

type NotifierOptions = { cwd: string; env: Record<string, string>; signal: AbortSignal };

async function run(program: string, args: string[], input: string, { cwd, env, signal }: NotifierOptions) {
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
  if ((timedOut || isCanceled) && running.pid) killGroup(running.pid);
  signal.throwIfAborted();
  if (!failed) return null;
  if (timedOut) return `it did not end in ${TIMEOUT_MS / 1000} s`;
  if (code === 'ENOENT') return `${program} is not installed`;
  return `it exited with ${exitCode ?? code ?? 'a signal'}`;
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // The group is already gone.
  }
}

export function showOnDesktop(
  { title, body }: Notification,
  options: NotifierOptions,
): Promise<string | null> {
  if (process.platform === 'darwin') {
    const show = 'display notification (item 2 of given) with title (item 1 of given)';
    return run('osascript', ['-e', 'on run given', '-e', show, '-e', 'end run', title, body], '', options);
  }
  // notify-send reads backslash escapes in the body, and the desktop then reads markup.
  const plain = body.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return run('notify-send', ['--app-name=Handoff', '--', title, plain], '', options);
}

export function runCommand(command: string, notification: Notification, options: NotifierOptions) {
  const { loop, event, isReminder, title, body } = notification;
  const env = {
    ...options.env,
    HANDOFF_LOOP: loop,
    HANDOFF_EVENT: event,
    HANDOFF_REMINDER: isReminder ? '1' : '',
    HANDOFF_TITLE: title,
    HANDOFF_MESSAGE: body,
  };
  return run('/bin/sh', ['-c', command], `${title}\n${body}\n`, { ...options, env });
}
