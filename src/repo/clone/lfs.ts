// Git LFS, without git-lfs: that would download from whatever server a workspace's .lfsconfig names.
// A git folder's lfs/ has `objects` as git-lfs lays them out, `sources` with links to other stores that objects are
// taken from, and `outgoing` with a name for each object that was made from a workspace's file.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, link, mkdir, readdir, rename, rm, symlink } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { hashOf } from '../../home/hash.ts';
import { asUserError, gitConfig } from '../checkout/checkout.ts';
import { ownerGit } from '../git/run.ts';

type Stores = { gitDir: string; ownerGitDir: string };

const PRELUDE = `set -e; lfs="\${GIT_DIR:-.git}/lfs"; mkdir -p "$lfs/outgoing"
file=$(mktemp "$lfs/tmp.XXXXXX"); trap 'rm -f "$file"' EXIT; cat >"$file"; size=$(($(wc -c <"$file"))); oid=
if [ $size -lt 1024 ] && [ "$(head -c 24 "$file" | tr -d '\\000')" = 'version https://git-lfs.' ]; then
  oid=$(sed -n 's/^oid sha256:\\([0-9a-f]\\{64\\}\\)$/\\1/p' "$file" | head -n 1); fi
locate() { rest=\${oid#??}; name=\${oid%"$rest"}/\${rest%"\${rest#??}"}/$oid; object=$lfs/objects/$name; }`;

/** A pointer whose object is nowhere on this machine stays a pointer, as it does in the owner's checkout. */
const SMUDGE = `[ -n "$oid" ] || { cat "$file"; exit; }; locate
for source in "$lfs"/sources/*/"$name"; do
  if [ -f "$source" ] && [ ! -f "$object" ]; then mkdir -p "\${object%/*}"
    ln "$source" "$object" 2>/dev/null || { cp "$source" "$file"; mv "$file" "$object"; }; fi
done
if [ -f "$object" ]; then cat "$object"; else cat "$file"; fi`;

const CLEAN = `[ -z "$oid" ] && [ $size -gt 0 ] || { cat "$file"; exit; }
oid=$({ sha256sum || shasum -a 256; } <"$file" 2>/dev/null | cut -c 1-64); [ -n "$oid" ]; locate
if [ ! -f "$object" ]; then mkdir -p "\${object%/*}"; chmod 644 "$file"; sync "$file" || :; mv "$file" "$object"; fi
: >"$lfs/outgoing/$oid"
printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n' $oid $size`;

/** Git expands "%" in a filter's command. */
const command = (script: string) => `${PRELUDE}\n${script}`.replaceAll('%', '%%');

export const LFS_FILTER = { smudge: command(SMUDGE), clean: command(CLEAN), required: 'true' };

export const lfsObjects = (gitDir: string): string => join(gitDir, 'lfs', 'objects');

async function ownersObjects(ownerGitDir: string): Promise<string> {
  return resolve(ownerGitDir, (await gitConfig(ownerGitDir, 'lfs.storage')) || 'lfs', 'objects');
}

/** Lets checkouts from `gitDir` take objects from the folder `objects`. */
export async function addLfsSource(gitDir: string, objects: string): Promise<void> {
  const sources = join(gitDir, 'lfs', 'sources');
  await Promise.all([sources, lfsObjects(gitDir)].map((folder) => mkdir(folder, { recursive: true })));
  await symlink(objects, join(sources, hashOf(objects))).catch((error) => {
    if (error.code !== 'EEXIST') throw error;
  });
}

export const importLfsObjects = async ({ gitDir, ownerGitDir }: Stores): Promise<void> =>
  addLfsSource(gitDir, await ownersObjects(ownerGitDir));

const outgoing = (gitDir: string) => readdir(join(gitDir, 'lfs', 'outgoing')).catch(() => []);

/** Call it before commits reach the owner's repository, so that no pointer arrives there without its object. */
export async function exportLfsObjects({ gitDir, ownerGitDir }: Stores): Promise<void> {
  const ids = await outgoing(gitDir);
  if (ids.length === 0) return;
  const theirs = await ownersObjects(ownerGitDir);
  for (const id of ids) {
    const name = join(id.slice(0, 2), id.slice(2, 4), id);
    const [from, to] = [join(lfsObjects(gitDir), name), join(theirs, name)];
    if (existsSync(to)) continue;
    const draft = join(dirname(theirs), `tmp_${randomUUID()}`);
    await mkdir(dirname(to), { recursive: true });
    try {
      await link(from, draft).catch(() => copyFile(from, draft));
      await rename(draft, to);
    } finally {
      await rm(draft, { force: true });
    }
  }
}

/** Does the work of git-lfs's pre-push hook, which does not run when Handoff pushes with hooks off. */
export async function pushLfsObjects(root: string, remote: string, source: string, env = {}): Promise<void> {
  const used = await ownerGit(root, ['grep', '-q', 'filter=lfs', source, '--', '*.gitattributes'], {
    okCodes: [1],
  });
  if (used.code !== 0 || !(await gitConfig(root, 'filter.lfs.clean'))) return;
  await ownerGit(root, ['lfs', 'push', '--', remote, source], {
    env: { ...env, GIT_TERMINAL_PROMPT: '0' },
  }).catch(asUserError(`push large files to ${remote}`));
}
