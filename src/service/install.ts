// Starts the service at login, so that loops continue after a reboot.
import { mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { UserError } from '../errors.ts';
import { hashOf } from '../home/hash.ts';
import { homeFolder } from '../home/paths.ts';
import type { OnProgress } from '../home/tools.ts';
import { chooseServer, supervisorCommand } from './control.ts';
import { logFile, prepareHome } from './process/files.ts';
import { isLocked, serviceEnvironment } from './process/locks.ts';
import { externalTarget } from './temporal/endpoint.ts';

/** Writes a systemd user unit or a launchd agent for this home. It starts nothing now. */
export async function installService(onProgress?: OnProgress) {
  if (/\p{Cc}/u.test(homeFolder())) {
    throw new UserError('The path of HANDOFF_HOME contains a control character. Choose another folder.');
  }
  prepareHome();
  if (!isLocked('supervisor')) await chooseServer(await externalTarget(), onProgress);
  // The system gives each login its own temporary and runtime folders.
  const variables = Object.entries(serviceEnvironment()).filter(([name]) => !name.endsWith('DIR'));
  const install = process.platform === 'darwin' ? installLaunchdAgent : installSystemdUnit;
  const { file, note } = await install(`handoff-${hashOf(homeFolder())}`, variables);
  return { file, note: `${note} Install it again if Node or Handoff moves. To undo this, delete the file.` };
}

async function installSystemdUnit(name: string, variables: [string, string][]) {
  const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd', 'user');
  const file = join(folder, `${name}.service`);
  const literal = (text: string) => text.replaceAll('%', '%%');
  const quoted = (text: string) => literal(JSON.stringify(text));
  await writeLines(file, [
    '[Unit]',
    `Description=Handoff loops in ${quoted(homeFolder())}`,
    '',
    '[Service]',
    // The colon turns off the expansion of variables.
    `ExecStart=:${supervisorCommand().map(quoted).join(' ')}`,
    ...variables.map(([variable, value]) => `Environment=${quoted(`${variable}=${value}`)}`),
    `StandardError=append:${literal(logFile('supervisor'))}`,
    'Restart=on-failure',
    'RestartSec=1',
    '# The supervisor stops its children in order.',
    'KillMode=mixed',
    '',
    '[Install]',
    'WantedBy=default.target',
  ]);

  // What `systemctl --user enable` does, without needing a session bus.
  const wanted = join(folder, 'default.target.wants', `${name}.service`);
  await mkdir(dirname(wanted), { recursive: true });
  await rm(wanted, { force: true });
  await symlink(file, wanted);
  const note = 'systemd now starts the service when you log in, or at boot after "loginctl enable-linger".';
  return { file, note };
}

async function installLaunchdAgent(name: string, variables: [string, string][]) {
  const file = join(homedir(), 'Library', 'LaunchAgents', `${name}.plist`);
  const text = (value: string) =>
    `<string>${value.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;
  await writeLines(file, [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<plist version="1.0"><dict>',
    `  <key>Label</key>${text(name)}`,
    `  <key>ProgramArguments</key><array>${supervisorCommand().map(text).join('')}</array>`,
    '  <key>EnvironmentVariables</key><dict>',
    ...variables.map(([variable, value]) => `    <key>${variable}</key>${text(value)}`),
    '  </dict>',
    `  <key>StandardErrorPath</key>${text(logFile('supervisor'))}`,
    '  <key>RunAtLoad</key><true/>',
    '  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>',
    '  <key>ExitTimeOut</key><integer>30</integer>',
    '</dict></plist>',
  ]);
  return { file, note: 'launchd now starts the service when you log in.' };
}

async function writeLines(file: string, lines: string[]): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, `${lines.join('\n')}\n`);
}
