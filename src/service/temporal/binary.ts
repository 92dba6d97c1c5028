// Finds the `temporal` program, which holds the embedded server and its UI.
import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { UserError } from '../../errors.ts';
import type { OnProgress } from '../../home/tools.ts';
import {
  fetchArchive,
  fetchedProgram,
  fetchFromCondaForge,
  findOnPath,
  isProgram,
} from '../../home/tools.ts';

// The embedded server does not migrate its database, so the version is pinned.
const VERSION = '1.7.0';
const OLDEST_SERVER_MINOR = 31;
const PACKAGE = `temporalio-cli=${VERSION}`;

const checksums: Record<string, string> = {
  linux_amd64: '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed',
  linux_arm64: 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3',
  darwin_amd64: 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c',
  darwin_arm64: '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda',
};

/** Tries HANDOFF_TEMPORAL, PATH and the cache, then downloads from conda-forge or Temporal's GitHub releases. */
export async function findTemporal(onProgress?: OnProgress): Promise<string> {
  const setting = process.env.HANDOFF_TEMPORAL;
  if (setting) {
    const chosen = setting.includes('/') ? resolve(setting) : findOnPath(setting);
    if (chosen && isProgram(chosen)) return chosen;
    throw new UserError(
      `HANDOFF_TEMPORAL is "${setting}", which is not a program. Set it to the path of the Temporal CLI, or unset it.`,
    );
  }
  const onPath = findOnPath('temporal');
  if (onPath && (await isRecent(onPath))) return onPath;
  return fetchedProgram(PACKAGE, 'temporal') ?? fetchTemporal(onProgress);
}

/** Checks the server's version, because conda-forge's build does not report the CLI's. */
async function isRecent(program: string): Promise<boolean> {
  const result = await promisify(execFile)(program, ['--version'], { timeout: 10_000 }).catch(() => null);
  return Number(result?.stdout.match(/Server 1\.(\d+)/)?.[1]) >= OLDEST_SERVER_MINOR;
}

async function fetchTemporal(onProgress?: OnProgress): Promise<string> {
  const reasons: string[] = [];
  function noteFailure(error: unknown): null {
    if (!(error instanceof UserError)) throw error;
    reasons.push(error.message);
    return null;
  }
  const fromConda = await fetchFromCondaForge(PACKAGE, 'temporal', onProgress).catch(noteFailure);
  const program = fromConda ?? (await fetchRelease(onProgress).catch(noteFailure));
  if (program) return program;
  const advice = `Install Temporal CLI ${VERSION} (https://docs.temporal.io/cli), and put it on PATH or set HANDOFF_TEMPORAL to its path.`;
  throw new UserError([...reasons, advice].join('\n'));
}

async function fetchRelease(onProgress?: OnProgress): Promise<string> {
  const platform = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const sha256 = checksums[platform];
  if (!sha256) throw new UserError(`Handoff cannot fetch the Temporal CLI for ${platform}.`);
  const url = `https://github.com/temporalio/cli/releases/download/v${VERSION}/temporal_cli_${VERSION}_${platform}.tar.gz`;
  return fetchArchive(PACKAGE, 'temporal', { url, sha256 }, onProgress);
}
