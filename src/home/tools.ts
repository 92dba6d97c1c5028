// Programs that Handoff fetches for itself, into toolsFolder().
import { createHash } from 'node:crypto';
import { accessSync, constants, createWriteStream, statSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { UserError } from '../errors.ts';
import { proxyFor } from '../http-proxy.ts';
import { lockIfFree, waitForLock } from './lock.ts';
import { toolsFolder } from './paths.ts';

export type OnProgress = (line: string) => void;
type Archive = { url: string; sha256: string };

const FETCH_TIMEOUT_MS = 20 * 60_000;

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Skips relative entries, through which a repository could supply the program. */
export function findOnPath(program: string, path = process.env.PATH): string | null {
  const folders = (path ?? '').split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, program)).find(isProgram) ?? null;
}

async function run(program: string, args: string[], cwd?: string): Promise<void> {
  const { execa } = await import('execa');
  await execa(program, args, { cwd, stdin: 'ignore', timeout: FETCH_TIMEOUT_MS });
}

const toolFolder = (packageSpec: string) => join(toolsFolder(), packageSpec.replace(/[^\w.]+/g, '-'));

/** The program's path, if its package has already been fetched. */
export function fetchedProgram(packageSpec: string, program: string): string | null {
  const path = join(toolFolder(packageSpec), 'bin', program);
  return isProgram(path) ? path : null;
}

/** Gives null if the program has not been fetched and no conda tool is on PATH. */
export async function fetchFromCondaForge(packageSpec: string, program: string, onProgress?: OnProgress) {
  const conda = findOnPath('micromamba') ?? findOnPath('mamba') ?? findOnPath('conda');
  if (!conda) return fetchedProgram(packageSpec, program);
  return fetchOnce(packageSpec, program, onProgress, async (prefix) => {
    onProgress?.(`Fetching ${packageSpec} from conda-forge with ${basename(conda)}, once`);
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await run(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, packageSpec]);
  });
}

/** Skips install scripts and optional dependencies, such as a bundled copy of an agent program. */
export function fetchFromNpm(packageSpec: string, program: string, onProgress?: OnProgress): Promise<string> {
  return fetchOnce(packageSpec, program, onProgress, async (prefix) => {
    onProgress?.(`Fetching ${packageSpec} with npm, once`);
    const bare = ['--ignore-scripts', '--omit=optional', '--no-audit', '--no-fund', '--engine-strict=false'];
    await mkdir(prefix);
    await run('npm', ['install', '--prefix', prefix, ...bare, packageSpec], prefix);
    await symlink('node_modules/.bin', join(prefix, 'bin'));
  });
}

/** Fetches a .tar.gz that has the program at its top. Nothing is unpacked unless the checksum matches. */
export function fetchArchive(
  packageSpec: string,
  program: string,
  archive: Archive,
  onProgress?: OnProgress,
) {
  return fetchOnce(packageSpec, program, onProgress, async (prefix) => {
    onProgress?.(`Fetching ${archive.url}, once`);
    const file = `${prefix}.tar.gz`;
    const sha256 = await download(archive.url, file, onProgress);
    if (sha256 !== archive.sha256) {
      throw new Error(`the SHA-256 checksum of ${archive.url} is ${sha256}, and should be ${archive.sha256}`);
    }
    await mkdir(join(prefix, 'bin'), { recursive: true });
    await run('tar', ['-xzf', file, '--no-same-owner', '-C', join(prefix, 'bin'), program]);
    await rm(file);
  });
}

/** Returns the SHA-256 checksum of what it wrote. */
async function download(url: string, file: string, onProgress?: OnProgress): Promise<string> {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent(proxyFor(url, process.env));
  const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  if (!response.ok || !response.body) throw new Error(`${url} answered with status ${response.status}`);

  const size = Number(response.headers.get('content-length'));
  const hash = createHash('sha256');
  async function* measure(chunks: AsyncIterable<Uint8Array>) {
    let received = 0;
    let shown = 0;
    for await (const chunk of chunks) {
      hash.update(chunk);
      received += chunk.length;
      const percent = size ? Math.floor((received / size) * 10) * 10 : 0;
      if (percent > shown) onProgress?.(`Fetched ${percent}% of ${Math.ceil(size / 1e6)} MB`);
      shown = percent;
      yield chunk;
    }
  }
  await pipeline(response.body, measure, createWriteStream(file));
  return hash.digest('hex');
}

/**
 * Each attempt installs into its own folder, and a symlink created last marks it complete. The folder cannot simply be
 * renamed, because conda writes its path into the files.
 */
async function fetchOnce(
  packageSpec: string,
  program: string,
  onProgress: OnProgress | undefined,
  install: (prefix: string) => Promise<void>,
): Promise<string> {
  const link = toolFolder(packageSpec);
  const path = join(link, 'bin', program);
  if (isProgram(path)) return path;

  await mkdir(toolsFolder(), { recursive: true });
  const lockAtOnce = lockIfFree(`${link}.lock`);
  if (!lockAtOnce) onProgress?.(`Waiting for another command to fetch ${packageSpec}`);
  using _lock = lockAtOnce ?? (await waitForLock(`${link}.lock`));
  if (isProgram(path)) return path;

  const attempts = `${link}.files`;
  await rm(link, { force: true });
  await mkdir(attempts, { recursive: true });
  for (const abandoned of await readdir(attempts)) {
    // An installer that outlived its command may still be writing there.
    await rm(join(attempts, abandoned), { recursive: true, force: true }).catch(() => {});
  }
  const folder = await mkdtemp(join(attempts, 'try-'));
  const prefix = join(folder, 'prefix');
  try {
    await install(prefix);
    if (!isProgram(join(prefix, 'bin', program))) throw new Error(`it contains no program named ${program}`);
    await symlink(prefix, link);
    return path;
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw new UserError(`Could not fetch ${packageSpec}: ${reasonOf(error)}`, { cause: error });
  }
}

function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? `${error.message} (${reasonOf(error.cause)})` : error.message;
}
