// The owner's git settings that decide how a file on disk differs from its blob.
import { z } from 'zod';
import { nulFields, ownerGit } from '../git/run.ts';
import { privateRules } from './checkout.ts';

/** These name no command, so they may go to a pool's workers and into a workspace. */
export const TextSettings = z.object({
  autocrlf: z.enum(['true', 'false', 'input']).default('false'),
  eol: z.enum(['lf', 'crlf', 'native']).default('native'),
  /** Uncommitted attributes. A repository's .gitattributes override the global ones, and the local ones override those. */
  globalAttributes: z.string().default(''),
  localAttributes: z.string().default(''),
});

export const GitSettings = z.object({
  text: TextSettings.prefault({}),
  lfs: z.boolean().default(false),
  /** Filter → `clean`, `smudge` or `process` → command. Git LFS is not among them. */
  filters: z.record(z.string(), z.record(z.string(), z.string())).default({}),
});

export type GitSettings = z.infer<typeof GitSettings>;

export async function readGitSettings(root: string): Promise<GitSettings> {
  const list = async (...args: string[]) =>
    nulFields((await ownerGit(root, ['config', '-z', ...args], { okCodes: [1] })).text);
  const [commands, core, [globalAttributes = '', localAttributes = '']] = await Promise.all([
    list('--get-regexp', '^filter\\..+\\.(clean|smudge|process)$'),
    list('--type=bool-or-str', '--get-regexp', '^core\\.(autocrlf|eol)$'),
    privateRules(root, 'attributes'),
  ]);
  const found: GitSettings['filters'] = {};
  for (const entry of commands) {
    const [, name, kind, command = ''] = /^filter\.([^\n]+)\.(\w+)\n(.*)$/s.exec(entry) ?? [];
    if (name && kind) found[name] = { ...found[name], [kind]: command };
  }
  const { lfs, ...filters } = found;
  const values = Object.fromEntries(core.map((entry) => entry.toLowerCase().split('\n')));
  const autocrlf = TextSettings.shape.autocrlf.catch('false').parse(values['core.autocrlf']);
  const eol = TextSettings.shape.eol.catch('native').parse(values['core.eol']);
  return { text: { autocrlf, eol, globalAttributes, localAttributes }, lfs: lfs !== undefined, filters };
}

/** The filter of each path that has one, from `check-attr -z filter`. */
export function parseFilters(fields: string[]): Map<string, string> {
  const filters = new Map<string, string>();
  for (let at = 0; at < fields.length; at += 3) {
    const [path = '', , name = ''] = fields.slice(at, at + 3);
    if (!['unspecified', 'unset', 'set', ''].includes(name)) filters.set(path, name);
  }
  return filters;
}

export const CHECK_FILTER = ['check-attr', '-z', '--stdin', 'filter'];

/** Whether a filter may hide content. These two are known not to, so they are safe to go without. */
export const mayEncrypt = (filter: string | undefined): filter is string =>
  filter !== undefined && !['lfs', 'nbstripout'].includes(filter);

/** The filters of `paths` in the owner's checkout. A folder that is no repository has none. */
export async function filtersInCheckout(root: string, paths: string[], encoding: BufferEncoding = 'utf8') {
  if (paths.length === 0) return new Map<string, string>();
  const input = Buffer.from(`${paths.join('\0')}\0`, encoding);
  const { bytes } = await ownerGit(root, CHECK_FILTER, { input, okCodes: [128] });
  return parseFilters(nulFields(bytes.toString(encoding)));
}

/** What the owner should know before they leave: which files a workspace will not have as their checkout does. */
export async function filterNotices(root: string, { filters }: GitSettings, onPool: boolean) {
  const filtered = ['ls-files', '-z', '--', '.', ':(exclude,attr:!filter)'];
  const paths = nulFields((await ownerGit(root, filtered, { okCodes: [128] })).text);
  const examples = new Map([...(await filtersInCheckout(root, paths))].map(([path, name]) => [name, path]));
  return [...examples].flatMap(([name, path]) => {
    const files = `Files under the git filter "${name}", such as ${path},`;
    if (onPool) return [`${files} reach a pool's workers as git stores them, and cannot be changed there.`];
    if (!mayEncrypt(name)) return [];
    return filters[name]
      ? `${files} stay in workspaces as git stores them, so secrets stay encrypted. If the gates or the agent must read them, list them under sandbox.files.`
      : `${files} cannot be changed, because ${notSetUp(name)}`;
  });
}

export const notSetUp = (name: string): string =>
  `your git settings have no filter "${name}". Set it up, as with "git-crypt unlock", and run "handoff resume". ` +
  'If it hides nothing, "cat" will do as its clean command.';
