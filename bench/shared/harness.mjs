// Runs the built `handoff` for a benchmark, in a temporary folder with its own HANDOFF_HOME and service.
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const HANDOFF = fileURLToPath(new URL('../../dist/cli/handoff.cjs', import.meta.url));

const AUTHOR = ['-c', 'user.name=Benchmark', '-c', 'user.email=benchmark@example.com'];
const GIT_ENV = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_LITERAL_PATHSPECS: '1' };

/** Returns git's standard output. */
export async function git(cwd, args, options = {}) {
  const all = { cwd, env: GIT_ENV, maxBuffer: 2 ** 29, ...options };
  return (await execa('git', [...AUTHOR, ...args], all)).stdout;
}

export async function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
}

/** Calls `use` with a harness. Then, or on Ctrl-C, stops the service and removes the folder. */
export async function withHarness(use) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'handoff-bench-')));
  // Keep the benchmark away from the user's own loops, Temporal server and model.
  const env = {
    ...Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^(TEMPORAL|OPENAI|ANTHROPIC|GEMINI)_/.test(name)),
    ),
    HANDOFF_HOME: join(folder, 'home'),
    TEMPORAL_CONFIG_FILE: join(folder, 'absent.toml'),
  };
  const shutdown = new AbortController();
  const isolated = { cwd: folder, env, extendEnv: false, stdin: 'ignore', cancelSignal: shutdown.signal };
  const node = (args, options) => execa(process.execPath, args, { ...isolated, ...options });
  const handoff = (args, options) => node([HANDOFF, ...args], options);

  /** Writes a loop's settings and plan (as JSON, which is valid YAML), and returns functions to drive it in `root`. */
  async function prepare(root, name, settings, plan) {
    const from = join(folder, `${name}.plan.json`);
    await writeFile(from, JSON.stringify(plan));
    await writeFiles(root, {
      'handoff.yaml': JSON.stringify(settings),
      '.git/info/exclude': '/handoff.yaml',
    });
    const run = (args, options) => handoff(args, { cwd: root, ...options });
    /** `start` and `watch` exit with 2 when the loop needs its owner. */
    const follow = async (args) => {
      const ran = await run(args, { reject: false });
      if (ran.exitCode !== 0 && ran.exitCode !== 2) throw ran;
    };
    return {
      name,
      root,
      plan: from,
      branch: `handoff/${name}`,
      run,
      start: (...flags) => follow(['start', '--from', from, '--name', name, '--yes', ...flags]),
      watch: () => follow(['watch', name]),
      status: async () => JSON.parse((await run(['status', name, '--json'])).stdout),
    };
  }

  async function cleanUp() {
    // A command that still follows a loop would start the service again.
    shutdown.abort();
    await handoff(['service', 'stop'], { cancelSignal: undefined });
    // Go leaves its module cache read-only.
    await execa('chmod', ['-R', 'u+rwX', folder], { reject: false });
    await rm(folder, { recursive: true, force: true });
  }
  const interrupt = () => shutdown.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    return await use({ folder, env, signal: shutdown.signal, node, handoff, prepare });
  } finally {
    const interrupted = shutdown.signal.aborted;
    await cleanUp();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    if (interrupted) process.exit(130);
  }
}
