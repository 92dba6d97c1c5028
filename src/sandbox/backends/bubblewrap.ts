// The default sandbox on Linux: new user, mount, process and network namespaces around an executor.

import { existsSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { UserError } from '../../errors.ts';
import { fetchedProgram, fetchFromCondaForge, findOnPath, type OnProgress } from '../../home/tools.ts';
import { isWithin, readTextOrEmpty, realPathOf, resolveLinks, writeFiles } from '../files/paths.ts';
import { arrangeMounts, innermost, type Mount, type MountPlan } from '../policy/mounts.ts';
import { EXECUTOR_FOLDER } from '../processes/executor-client.ts';
import { type BackendInput, connectExecutor, privateFolders, type RunningBackend } from './backend.ts';
import { viewAtCheckout } from './checkout-view.ts';

const INSTALLERS = {
  'apt-get': 'sudo apt-get install -y bubblewrap',
  dnf: 'sudo dnf install -y bubblewrap',
  pacman: 'sudo pacman -S bubblewrap',
  zypper: 'sudo zypper install -y bubblewrap',
  apk: 'sudo apk add bubblewrap',
};

const IN_CONTAINER = "In a container, it needs the options that Handoff's docs/deployment.md lists.";

const OTHER_WAYS =
  'Or, in handoff.yaml (on a pool, worker.yaml), set `sandbox: { image: ... }` to use Docker or Podman, or `sandbox: none` to run commands unconfined.';

export async function findBubblewrap(onProgress?: OnProgress): Promise<string> {
  const installed = findOnPath('bwrap') ?? fetchedProgram('bubblewrap', 'bwrap');
  const found = installed ?? (await fetchFromCondaForge('bubblewrap', 'bwrap', onProgress));
  if (found) return found;
  const line = Object.entries(INSTALLERS).find(([installer]) => findOnPath(installer))?.[1];
  const remedy = `Install it:\n  ${line ?? INSTALLERS['apt-get']}\n${OTHER_WAYS}`;
  throw new UserError(`The sandbox needs bubblewrap, and bwrap is not on PATH. ${remedy}`);
}

/** What to do when bubblewrap is there and cannot start. */
function bubblewrapRemedy(bwrap: string, stderr: string): string {
  if (/source path|Can't (open source|mkdir|create file)/.test(stderr))
    return 'Run Handoff as the user who owns that path.';
  // A container sees its host's AppArmor setting, so this comes first.
  if (/Can't mount proc|make \/ slave/.test(stderr)) return IN_CONTAINER;
  const restricted = readTextOrEmpty('/proc/sys/kernel/apparmor_restrict_unprivileged_userns').trim() === '1';
  if (restricted || /uid map: Permission denied|RTM_NEWADDR: Operation not permitted/.test(stderr)) {
    // AppArmor knows a program by its real path.
    const profile = `abi <abi/4.0>, profile handoff-bwrap "${realPathOf(bwrap)}" flags=(unconfined) { userns, }`;
    return `AppArmor keeps it from making user namespaces. On a host, allow that:\n  echo '${profile}' | sudo tee /etc/apparmor.d/handoff-bwrap && sudo apparmor_parser -r /etc/apparmor.d/handoff-bwrap\n${IN_CONTAINER}`;
  }
  // With -e, since only some kernels have the second key.
  return `It needs user namespaces. On a host, allow them:\n  sudo sysctl -ew user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1\n${IN_CONTAINER}`;
}

function bubblewrapCommand(bwrap: string, plan: MountPlan, ports: number[]): string[] {
  const mounts = arrangeMounts([...plan.mounts, { path: EXECUTOR_FOLDER, access: 'read' }]);
  const emptied: string[] = [];
  const binds = mounts.flatMap(({ path, access, source = path }) => {
    if (access !== 'hidden') return [access === 'read' ? '--ro-bind' : '--bind', source, path];
    // Bound as a device so that it reads as empty: programs fail on a settings file that they cannot open.
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return ['--dev-bind', '/dev/null', path];
    emptied.push(path);
    return ['--tmpfs', path];
  });
  const links = [...plan.links].filter(([link]) => {
    const outer = innermost(mounts, link);
    return !outer || outer.access === 'hidden' || (outer.access === 'private' && outer.path !== link);
  });
  return [
    bwrap,
    ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...(ports.some((port) => port < 1024) ? ['--cap-add', 'CAP_NET_BIND_SERVICE'] : []),
    ...binds,
    ...links.flatMap(([link, target]) => ['--symlink', target, link]),
    ...['--dev', '/dev', '--proc', '/proc'],
    // Root needs no capability to change the kernel's settings.
    ...(process.getuid?.() === 0 ? ['--ro-bind', '/proc/sys', '/proc/sys'] : []),
    ...[...emptied, ...(mounts[0]?.path === '/' ? [] : ['/'])].flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', '/', process.execPath, `${EXECUTOR_FOLDER}/main.mjs`],
  ];
}

export async function startBubblewrap(input: BackendInput): Promise<RunningBackend> {
  const { policy, plan, folder } = input;
  const bwrap = await findBubblewrap();
  const copies = join(folder, 'machine');
  writeFiles(copies, policy.setup.machineFiles);
  const copyOf = (path: string): Mount => ({
    path: realPathOf(path),
    access: 'read',
    source: join(copies, path),
  });
  const scrubbed = Object.keys(policy.setup.machineFiles).map(copyOf);
  const links = new Map([...plan.links, ...resolveLinks(policy.paths.home).links]);
  const { mounts, env, proxyPort } = privateFolders(input, policy.paths.home, scrubbed);
  // The owner's ~/.cargo may be a symlink where the private home has a folder. Mount the link's target there.
  const home = realPathOf(policy.paths.home);
  for (const link of links.keys()) {
    if (!isWithin(home, link) || !existsSync(join(folder, 'home', relative(home, link)))) continue;
    links.delete(link);
    const target = realPathOf(link);
    for (const { path, access } of plan.mounts.filter(({ path }) => isWithin(target, path))) {
      mounts.push({
        path: join(link, relative(target, path)),
        access,
        source: access === 'hidden' ? undefined : path,
      });
    }
  }
  const view = viewAtCheckout(policy, { mounts, links }, join(folder, 'checkout'));
  const shown = view.mounts.map((mount) => {
    const path = policy.asSeen(mount.path);
    return path === mount.path ? mount : { source: mount.path, ...mount, path };
  });
  for (const [host, fixed] of policy.moved) links.set(host, fixed);
  const argv = bubblewrapCommand(bwrap, { mounts: shown, links }, policy.network.ports);
  const remedy = (stderr: string) => `${bubblewrapRemedy(bwrap, stderr)}\n${OTHER_WAYS}`;
  const executor = await connectExecutor(input, { argv, env: {}, proxyPort, remedy });
  return {
    executor,
    prefix: [],
    env: { ...policy.env, ...env },
    close: executor.close,
    refresh: view.refresh,
  };
}
