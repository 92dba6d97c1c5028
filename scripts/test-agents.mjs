// Fetches the real agent programs once, and then runs their suite where it cannot reach any login, key or server:
// with a clean environment, a temporary home, and a network namespace that has only a loopback.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { ensureAdapter } from '../dist/agents/acp/programs/adapter.js';
import { toolsFolder } from '../dist/home/paths.js';
import { findBubblewrap } from '../dist/sandbox/backends/bubblewrap.js';
import { findTemporal } from '../dist/service/temporal/binary.js';

const PROGRAMS = [
  '@anthropic-ai/claude-code@2.1.358',
  '@openai/codex@0.177.4',
  '@google/gemini-cli@0.72.0',
  'opencode-ai@1.19.5',
];

const [temporal, bwrap] = [await findTemporal(console.error), await findBubblewrap(console.error)];
const cache = join(toolsFolder(), 'agent-tests');
const programs = join(cache, PROGRAMS.map((spec) => spec.split('@').at(-1)).join('-'));
if (!existsSync(join(programs, 'whole'))) {
  await mkdir(programs, { recursive: true });
  await execa('npm', ['install', '--prefix', programs, '--no-audit', '--no-fund', ...PROGRAMS], {
    stdio: 'inherit',
  });
  await writeFile(join(programs, 'whole'), '');
}

const folders = [join(programs, 'node_modules/.bin'), dirname(process.execPath), dirname(bwrap)];
const PATH = [...folders, '/usr/bin', '/bin'].join(':');
process.env.XDG_CACHE_HOME = cache;
for (const kind of ['claude', 'codex']) {
  await ensureAdapter({ settings: { kind }, environment: { PATH } }, async () => true, console.error);
}

const HOME = await realpath(await mkdtemp(join(tmpdir(), 'handoff-agents-')));
const env = {
  PATH,
  HOME,
  XDG_CACHE_HOME: cache,
  HANDOFF_HOME: join(HOME, 'handoff'),
  HANDOFF_TEMPORAL: temporal,
};
const isolation = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];
const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run'];
const suite = ['--config', 'test/configs/slow.ts', '--reporter', 'verbose', 'agents', 'logins'];
const args = [...isolation, ...vitest, ...suite, ...process.argv.slice(2)];
const { exitCode } = await execa(bwrap, args, { env, extendEnv: false, stdio: 'inherit', reject: false });
await rm(HOME, { recursive: true, force: true });
process.exitCode = exitCode ?? 1;
