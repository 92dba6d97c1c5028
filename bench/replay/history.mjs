// A range of commits, as items and as the tool calls that make each one.
import { UserError } from '../../dist/errors.js';
import { testFileMatcher } from '../../dist/verify/project/test-files.js';
import { git } from '../shared/harness.mjs';

const CODE = /\.([cm]?[jt]sx?|py|go|rs|c|cc|cpp|cxx|h|hpp|java|kt|rb|cs|swift|php)$/;
const PLAIN_MODES = new Set(['100644', '000000']);
const PATCH_FILE = 'replay.patch';

const call = (name, input) => ({ name, arguments: input });

/** The first-parent commits of `range`, oldest first. One that changes no file is left out. */
export async function readHistory(root, range, tests) {
  const log = await git(root, ['log', '--first-parent', '--reverse', '--format=%H %T %P%x00%s', range, '--']);
  const commits = [];
  for (const line of log.split('\n').filter(Boolean)) {
    const [ids, subject] = line.split('\0');
    const [commit, tree, parent] = ids.split(' ');
    if (!parent) throw new UserError(`${range} reaches the first commit. Give a range such as v1.0..v1.1.`);
    const files = await changedFiles(root, parent, commit);
    if (files.length === 0) continue;
    const edits = [];
    for (const file of files) edits.push(...(await callsFor(root, parent, commit, file)));
    commits.push({
      id: commit.slice(0, 7),
      title: subject.trim().slice(0, 200) || commit,
      kind: kindOf(files, testFileMatcher(tests)),
      parent,
      tree,
      reads: files.filter(({ status }) => status === 'M').map(({ path }) => path),
      edits,
    });
  }
  if (commits.length === 0) throw new UserError(`No commit in ${range} changes a file.`);
  return commits;
}

async function changedFiles(root, parent, commit) {
  const raw = await git(root, ['diff-tree', '-r', '-z', '--no-renames', parent, commit]);
  return [...raw.matchAll(/:(\d+) (\d+) \w+ \w+ (\w)\0([^\0]+)\0/g)].map(([, old, mode, status, path]) => ({
    path,
    status,
    plain: PLAIN_MODES.has(old) && PLAIN_MODES.has(mode),
  }));
}

/** Guesses the item's kind. Code without a test counts as a refactor, since only the old tests can check it. */
function kindOf(files, isTest) {
  const others = files.filter(({ path }) => !isTest(path));
  if (others.length === 0) return 'test';
  if (!others.some(({ path }) => CODE.test(path))) return 'chore';
  return others.length < files.length ? 'change' : 'refactor';
}

async function callsFor(root, parent, commit, { path, status, plain }) {
  if (status === 'D') return [call('delete', { path })];
  const show = (args) => git(root, args, { stripFinalNewline: false });
  const patch = await show(['diff', '--binary', '--no-renames', parent, commit, '--', path]);
  // The file tools write only text, and cannot change a mode or line endings. Use `git apply` for such changes.
  if (!plain || /^GIT binary patch$|[\r\uFEFF\uFFFD]/m.test(patch)) {
    const bytes = await git(root, ['diff', '--binary', parent, commit, '--', path], {
      encoding: 'base64',
      stripFinalNewline: false,
    });
    const command = `base64 -d < ${PATCH_FILE} | git apply && rm ${PATCH_FILE}`;
    return [call('write', { path: PATCH_FILE, content: bytes }), call('run', { command })];
  }
  const content = await show(['show', `${commit}:${path}`]);
  const edits = status === 'M' && editsOf(patch, await show(['show', `${parent}:${path}`]), content);
  return edits ? edits.map((edit) => call('edit', { path, ...edit })) : [call('write', { path, content })];
}

/** One edit for each hunk, or null where those would not turn `before` into `after`. */
function editsOf(patch, before, after) {
  const side = (hunk, marks) =>
    hunk
      .split('\n')
      .filter((line) => marks.includes(line[0]))
      .map((line) => `${line.slice(1)}\n`)
      .join('');
  const hunks = patch.split(/^@@ .*\n/m).slice(1);
  const edits = hunks.map((hunk) => ({ old: side(hunk, [' ', '-']), new: side(hunk, [' ', '+']) }));
  let text = before;
  for (const edit of edits) {
    const at = text.indexOf(edit.old);
    if (!edit.old || at < 0 || at !== text.lastIndexOf(edit.old)) return null;
    text = text.replace(edit.old, () => edit.new);
  }
  return text === after ? edits : null;
}
