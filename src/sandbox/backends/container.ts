// `sandbox: { image }`: the executor runs in a Docker or Podman container that has no network of its own.

import { randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { UserError } from '../../errors.ts';
import { findOnPath, type OnProgress } from '../../home/tools.ts';
import { shellQuote } from '../../text.ts';
import { isWithin, realPathOf } from '../files/paths.ts';
import { CONTAINER_VARIABLE, type Environment, isHostOnly, pick } from '../policy/environment.ts';
import { arrangeMounts, type Mount, mountsOf } from '../policy/mounts.ts';
import { EXECUTOR_FOLDER } from '../processes/executor-client.ts';
import { type BackendInput, connectExecutor, privateFolders, type RunningBackend } from './backend.ts';
import { viewAtCheckout } from './checkout-view.ts';

type ContainerEngine = { program: string; isPodman: boolean; rootless: boolean; env: NodeJS.ProcessEnv };

const OWN = '/.handoff';
const PULL_TIMEOUT_MS = 30 * 60_000;
const PROXIES = ['http_proxy', 'https_proxy', 'ftp_proxy', 'all_proxy'];
const engines = new Map<string, ContainerEngine>();

async function call(
  { program, env }: Pick<ContainerEngine, 'program' | 'env'>,
  args: string[],
  timeout = 30_000,
) {
  const { execa } = await import('execa');
  return execa(program, args, { env, timeout, stdin: 'ignore', reject: false });
}

/** The first container engine that is running and has the image, or else can pull it. */
export async function findEngine(image: string, owner: Environment, onProgress?: OnProgress) {
  if (!/^\w[\w.:/@-]*$/.test(image))
    throw new UserError(`sandbox.image: "${image}" is not the name of an image.`);
  const env = { ...process.env, ...pick(owner, (name) => CONTAINER_VARIABLE.test(name)) };
  const key = JSON.stringify([image, env]);
  const known = engines.get(key);
  if (known) return known;

  const errors: string[] = [];
  const running: ContainerEngine[] = [];
  for (const program of ['docker', 'podman'].flatMap((name) => findOnPath(name) ?? [])) {
    const info = await call({ program, env }, ['info']);
    if (info.failed) errors.push(`${basename(program)} info: ${info.stderr || info.shortMessage}`);
    else {
      // Podman is often installed under the name `docker`.
      const isPodman = info.stdout.includes('buildahVersion');
      running.push({ program, env, isPodman, rootless: /^\s*rootless(: true)?$/m.test(info.stdout) });
    }
  }
  for (const verb of [['image', 'inspect'], ['pull']]) {
    for (const engine of running) {
      if (verb[0] === 'pull') onProgress?.(`Pulling ${image} with ${basename(engine.program)}`);
      const { failed, stderr } = await call(engine, [...verb, image], PULL_TIMEOUT_MS);
      if (!failed) {
        engines.set(key, engine);
        return engine;
      }
      errors.push(`${basename(engine.program)} ${verb.join(' ')}: ${stderr}`);
    }
  }
  const onMac = 'brew install podman && podman machine init --now';
  const install = process.platform === 'darwin' ? onMac : 'sudo apt-get install -y podman';
  const notPulled = `The image ${image} is not here and could not be pulled. Check sandbox.image in handoff.yaml.`;
  const noEngine = `sandbox.image needs Docker or Podman, and neither is running. Start one, or install one:\n  ${install}`;
  throw new UserError([running.length > 0 ? notPulled : noEngine, ...errors].join('\n'));
}

let hostNode: ReturnType<typeof mountHostNode> | undefined;

/** Mounts the host's Node with its libraries and loader, so that it runs in any Linux image, whatever its C library. */
async function mountHostNode(): Promise<{ mounts: Mount[]; command: string }> {
  if (process.platform !== 'linux') return { mounts: [], command: 'false' };
  const { execa } = await import('execa');
  const { stdout = '' } = await execa('ldd', [process.execPath], { reject: false });
  const libraries = [...stdout.matchAll(/(\/.*) \(0x/g)].map(([, path = '']) => path.replace(/.* => /, ''));
  const loader = libraries.map((path) => basename(path)).find((name) => name.startsWith('ld-'));
  const files = [[process.execPath, 'node'], ...libraries.map((path) => [path, basename(path)])];
  return {
    mounts: files.map(([source, name]) => ({ path: `${OWN}/lib/${name}`, access: 'read', source })),
    command: `${loader ? `${OWN}/lib/${loader} --library-path ${OWN}/lib ` : ''}${OWN}/lib/node`,
  };
}

async function containerCommand(engine: ContainerEngine, image: string, name: string, mounts: Mount[]) {
  hostNode ??= mountHostNode();
  const node = await hostNode;
  const executor: Mount = { path: `${OWN}/executor`, access: 'read', source: EXECUTOR_FOLDER };
  const field = (text: string) => `"${text.replaceAll('"', '""')}"`;
  const arranged = arrangeMounts([...mounts, ...node.mounts, executor]);
  const volumes = arranged.flatMap(({ path, access, source = path }) => {
    const what = access === 'hidden' ? 'type=tmpfs' : `type=bind,${field(`source=${source}`)}`;
    // Podman would fill a tmpfs with a copy of what it is meant to hide.
    const empty = access === 'hidden' && engine.isPodman ? ',notmpcopyup' : '';
    return ['--mount', `${what},${field(`target=${path}`)}${access === 'read' ? ',readonly' : ''}${empty}`];
  });
  // New files must belong to the owner. With a rootless engine, root inside is the owner outside.
  const user = engine.rootless ? '0:0' : `${process.getuid?.()}:${process.getgid?.()}`;
  // The shell stays as process 1, to reap orphans.
  const start = `node='${node.command}'; $node -e 0 2>/dev/null || node=node; $node ${executor.path}/main.mjs; exit`;
  return [
    ...[engine.program, 'run', '--rm', '--interactive', '--name', name, '--log-driver', 'none'],
    ...['--network', 'none', '--read-only', '--cap-drop', 'ALL', '--cap-add', 'NET_BIND_SERVICE'],
    ...['--security-opt', 'no-new-privileges', '--security-opt', 'label=disable'],
    ...['--userns', 'host', '--user', user],
    // Both engines would pass on the owner's proxies, passwords included.
    ...PROXIES.flatMap((name) => ['--env', `${name}=`, '--env', `${name.toUpperCase()}=`]),
    ...volumes,
    ...['--entrypoint', '/bin/sh', image, '-c', start],
  ];
}

export async function startContainer(input: BackendInput, image: string): Promise<RunningBackend> {
  const { policy } = input;
  const engine = await findEngine(image, policy.owner);
  const own = privateFolders(input, '/home/handoff');
  const isFile = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile();
  const certificates = policy.setup.certificates.filter(isFile);
  const { readable, writable } = policy.paths;
  const named = [...mountsOf('read', [...certificates, ...readable]), ...mountsOf('write', writable)]
    .map((mount) => ({ ...mount, source: realPathOf(mount.path) }))
    .filter(({ path, source }) => existsSync(source) && (source !== path || certificates.includes(path)));
  const name = `handoff-${randomUUID()}`;
  const plan = { mounts: [...own.mounts, ...named], links: input.plan.links };
  const { mounts, refresh } = viewAtCheckout(policy, plan, join(input.folder, 'checkout'));
  const argv = await containerCommand(engine, image, name, mounts);
  const remedy = () => 'The image needs /bin/sh and cat, and on macOS also Node 18 or later.';
  const executor = await connectExecutor(input, { argv, env: engine.env, proxyPort: own.proxyPort, remedy });

  const isCertificate = (name: string) => certificates.includes(policy.env[name] ?? '');
  const env = pick(policy.env, (name) => !isHostOnly(name) || isCertificate(name));
  // Of the host's search paths, only the entries in the workspace mean anything here.
  for (const [name, value] of Object.entries(pick(policy.env, (name) => !(name in env)))) {
    const entries = value.split(delimiter).filter((entry) => isWithin(policy.paths.workspace, entry));
    if (entries.length > 0) env[name] = entries.join(delimiter);
  }
  const { PATH, ...others } = env;
  const first = PATH ? `${shellQuote(PATH)}:` : '';
  return {
    executor,
    refresh,
    prefix: ['/bin/sh', '-c', `PATH=$PYTHONUSERBASE/bin:${first}$PATH exec "$@"`, 'sh'],
    env: { ...others, ...own.env },
    close: async () => (await executor.close()) || call(engine, ['rm', '--force', name]),
  };
}
