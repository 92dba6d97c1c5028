// ACP adapters are large, so each is fetched on first use instead of being a dependency.
import { dirname } from 'node:path';
import { UserError } from '../../../errors.ts';
import { fetchedProgram, fetchFromNpm, findOnPath, type OnProgress } from '../../../home/tools.ts';
import type { AgentSetup } from '../../pass/agent.ts';
import { type Profile, profileOf } from './profiles.ts';

export type MayInstall = (question: string) => Promise<boolean>;

const { platform, arch, versions } = process;
/** The version must be published for Linux and macOS, on both x64 and arm64. */
const NODE = {
  package: `node-${platform === 'darwin' && arch === 'arm64' ? 'bin-' : ''}${platform}-${arch}@22.23.3`,
  program: 'node',
};
/** Both adapters need Node 22. */
const NEEDS_NODE = Number.parseInt(versions.node, 10) < 22;

const partsOf = ({ adapter }: Profile) => (adapter ? [...(NEEDS_NODE ? [NODE] : []), adapter] : []);

const missingAdapter = ({ name }: Profile) =>
  new UserError(
    `${name} needs an adapter, which is not installed.\nRun "handoff doctor --yes" to fetch it.`,
  ).orWithoutFlags(
    `${name} needs an adapter, which is not installed.\nRun "handoff doctor" in a terminal to fetch it.`,
  );

export function programOf(profile: Profile, environment: Record<string, string>): string {
  const program = findOnPath(profile.kind, environment.PATH ?? '');
  if (program) return program;
  throw new UserError(
    `${profile.name} is the agent, but ${profile.kind} is not on PATH.\nInstall it: npm install --global ${profile.package}`,
  );
}

/** The adapter's command line, and the folders that it needs in the sandbox. Null if the program needs no adapter. */
export function adapterOf(profile: Profile): { words: string[]; folders: string[] } | null {
  if (!profile.adapter) return null;
  const programs = partsOf(profile).map((part) => {
    const program = fetchedProgram(part.package, part.program);
    if (!program) throw missingAdapter(profile);
    return program;
  });
  return {
    words: NEEDS_NODE ? programs : [process.execPath, ...programs],
    folders: programs.map((program) => dirname(dirname(program))),
  };
}

export async function ensureAdapter(setup: AgentSetup, mayInstall?: MayInstall, onProgress?: OnProgress) {
  const profile = profileOf(setup.settings);
  if (!profile) return;
  programOf(profile, setup.environment);
  const missing = partsOf(profile).filter((part) => !fetchedProgram(part.package, part.program));
  if (missing.length === 0) return;
  const packages = missing.map((part) => part.package).join(' and ');
  const question = `${profile.name} is driven through an adapter. Fetch ${packages} from npm, into Handoff's cache?`;
  if (!(await mayInstall?.(question))) throw missingAdapter(profile);
  for (const part of missing) await fetchFromNpm(part.package, part.program, onProgress);
}
