// Two changes that each add a dependency conflict in the lockfile. It is regenerated, never merged.
import { basename, dirname } from 'node:path/posix';
import { commitTree, overlay, readCommit, treeOf } from '../repo/commits.ts';
import { changedFiles } from '../repo/diff.ts';
import { succeeded } from '../sandbox/shell.ts';
import { isManifest } from './project/build-files.ts';
import { missingPrograms } from './workbench/missing-programs.ts';
import { openWorkbench, type RunContext } from './workbench/workbench.ts';

const NPM = 'npm install --package-lock-only --ignore-scripts --no-audit --no-fund';

/** Each command updates a lockfile to match its manifests, and keeps the versions that are already pinned. */
const COMMANDS = new Map([
  ['package-lock.json', NPM],
  ['npm-shrinkwrap.json', NPM],
  ['pnpm-lock.yaml', 'pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts'],
  [
    'yarn.lock',
    'if grep -q ^__metadata: yarn.lock; then YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install --mode update-lockfile; else yarn install --ignore-scripts; fi',
  ],
  ['Cargo.lock', 'cargo update --workspace'],
  ['go.sum', 'go mod tidy'],
  ['uv.lock', 'uv lock'],
  // Poetry 2 has dropped the flag, and made it the default.
  ['poetry.lock', 'poetry lock --no-update || poetry lock'],
  ['Gemfile.lock', 'bundle lock'],
  ['composer.lock', 'composer update --minimal-changes --no-install --no-scripts --no-plugins'],
]);

type Conflict = { files: string[]; tree: string };
type LockfileRequest = { parent: string; commit: string; conflict: Conflict; setup: string | null };

/** A candidate on `parent`, or null if more than lockfiles conflict or they cannot be regenerated. */
export async function regenerateLockfiles(context: RunContext, request: LockfileRequest) {
  const { repo, signal, gateTimeoutMs: timeoutMs } = context;
  const { parent, commit, conflict, setup } = request;
  const folders = conflict.files.map((path) => dirname(path));
  const commands = conflict.files.flatMap((path) => COMMANDS.get(basename(path)) ?? []);
  if (commands.length < conflict.files.length) return null;
  // Starting from the parent's lockfile would silently undo a change that was made to the lockfile alone.
  const manifests = (await changedFiles(repo, parent, conflict.tree)).filter(({ path }) => isManifest(path));
  const hasChangedManifest = (folder: string) =>
    manifests.some(({ path }) => folder === '.' || path.startsWith(`${folder}/`));
  if (!folders.every(hasChangedManifest)) return null;

  const { message, date } = await readCommit(repo, commit);
  const shape = { parents: [parent], message, date };
  const conflicted = await commitTree(repo, { ...shape, tree: conflict.tree });
  const start = await overlay(repo, { onto: conflicted, from: parent, paths: conflict.files });

  await using workbench = await openWorkbench(context, { purpose: 'fresh', commit: start, setup: null });
  if (setup !== null && (await missingPrograms(workbench.shell, commands)).length > 0) {
    // Set-up may be what installs the tool, and it needs a lockfile that fits its manifest.
    await workbench.moveTo({ commit: parent, setup });
    await workbench.moveTo({ commit: start, setup: null });
  }
  for (const [index, command] of commands.entries()) {
    const options = { timeoutMs, signal, env: { HANDOFF_FOLDER: `./${folders[index]}` } };
    if (!succeeded(await workbench.shell.run(`cd "$HANDOFF_FOLDER" && { ${command}; }`, options)))
      return null;
  }
  const { tree } = await workbench.snapshot();
  const made = await overlay(repo, { onto: start, from: tree, paths: conflict.files });
  return commitTree(repo, { ...shape, tree: await treeOf(repo, made) });
}
