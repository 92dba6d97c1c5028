// Tries the formatter and the hooks on the base, and learns from them and from the log how commits are worded.

import { ItemSpec } from '../../loop/schema/plan.ts';
import type { Checks, Convention, HookBaseline } from '../../loop/schema/texts.ts';
import type { Hook } from '../../repo/checkout/hooks.ts';
import { commitTree, readCommit } from '../../repo/commits.ts';
import { changedFiles } from '../../repo/diff.ts';
import { listPaths } from '../../repo/files.ts';
import { editTree } from '../../repo/git/objects.ts';
import { git, nulFields } from '../../repo/git/run.ts';
import type { Repository } from '../../repo/repository.ts';
import { readTextOrEmpty } from '../../sandbox/files/paths.ts';
import { clip } from '../../text.ts';
import { describeFailure } from '../gates/failure.ts';
import { failuresOf, type GateRun, subjectOf } from '../gates/gate.ts';
import { hooksOf, runHook, type Staged } from '../gates/hooks.ts';
import { GateRunner } from '../gates/runner.ts';
import type { RunContext } from '../workbench/workbench.ts';
import { CONVENTIONAL, learnConvention, ticketIn } from './convention.ts';
import { compose, submitMessage } from './message.ts';
import { runFormatter } from './prepare.ts';

const MOST_STAGED = 200;
const WANTS_TYPES = /^\.?(commitlint(rc|\.config)|release-please-(config|manifest))\b/;
/** What a commit-msg hook may want, where the log does not show it. */
const TEMPLATES = [
  ...[CONVENTIONAL, '{type}({area}): {text}', '{area}: {text}', '[{area}] {text}'],
  ...['{ticket}: {text}', '[{ticket}] {text}', '{ticket} {text}'],
];
const CANNOT_RUN =
  /(command|Executable `.*`|`pre-commit`|\S:) not found|ENOENT|No such file or directory|No module named|Cannot find (module|package)|MODULE_NOT_FOUND|could not determine executable|npx canceled|An unexpected error has occurred/;

async function conventionAt(repo: Repository, commit: string): Promise<Convention> {
  const log = await git(repo, [
    'log',
    '-z',
    '--no-merges',
    '--max-count=200',
    '--format=%an%n%B',
    commit,
    '--',
  ]);
  const byPeople = nulFields(log.text).filter((entry) => !/^.*(\[bot\]|\b[Bb]ot)\n/.test(entry));
  const convention = learnConvention(byPeople.slice(0, 50).map((entry) => entry.replace(/^.*\n/, '')));
  if (convention.template.includes('{type}')) return { ...convention, wraps: true };
  const wantsTypes = (await listPaths(repo, commit)).some((path) => WANTS_TYPES.test(path));
  if (!wantsTypes || convention.template !== '{text}') return convention;
  return { ...convention, template: CONVENTIONAL, capital: false, wraps: true, examples: [] };
}

/** What to stage the base on. Hooks start most of their tools only for staged files, so its own commit is replayed. */
async function parentFor(repo: Repository, commit: string): Promise<string> {
  const [first] = (await readCommit(repo, commit)).parents;
  const parent =
    first ??
    (await commitTree(repo, { tree: await editTree(repo, null, []), parents: [], message: 'Nothing' }));
  // A shallow clone lacks the parent.
  const changes = await changedFiles(repo, parent, commit).catch(() => null);
  return changes && changes.length <= MOST_STAGED ? parent : commit;
}

/** `script` is the hook's own text. One that fails and looks in the owner's home folder has found it empty. */
function rowOf({ gate, result }: GateRun, script = ''): HookBaseline {
  const { green, ms, end, exitCode, refusals } = result;
  const isBlocked = end !== 'exit' || exitCode === 126 || exitCode === 127 || refusals.length > 0;
  const cannotRun = !green && (isBlocked || CANNOT_RUN.test(result.output) || /\$\{?HOME\b|~\//.test(script));
  const output = green ? '' : describeFailure({ gate, result, failures: failuresOf(result) });
  return { name: gate.name, command: gate.command, green, ms, output, cannotRun };
}

/** The first convention, starting from the log's, in which the hooks accept a sample message. */
async function tryMessages(runner: GateRunner, staged: Staged, hooks: Hook[], logged: Convention) {
  const item = ItemSpec.parse({ id: 'A', title: 'Describe the settings' });
  const submit = async (convention: Convention, said = '') => {
    const ticket = ticketIn(convention, [said]) ?? `${convention.project ?? 'ABC'}-1`;
    const draft = {
      loop: 'trial',
      item,
      subject: item.title,
      body: 'They had none.',
      convention,
      mentions: [],
    };
    const message = compose(runner.context.repo, draft, { type: 'fix', area: 'docs', ticket });
    return (await submitMessage(runner, staged, hooks, message)).refusal;
  };
  const [started, usual] = [Date.now(), { ...logged, wraps: true }];
  const refusal = await submit(usual);
  const accepted = {
    name: 'commit-msg hook',
    command: 'on a sample message',
    green: true,
    output: '',
    cannotRun: false,
  };
  const row = { ...accepted, ms: Date.now() - started };
  if (!refusal) return { convention: usual, row };

  const said = refusal.result.output;
  const told = { ...usual, hookSaid: clip(said, 600) };
  const others = TEMPLATES.filter((template) => template !== logged.template).map((template) => ({
    ...told,
    template,
    capital: template.includes('{type}') ? false : told.capital,
    examples: [],
  }));
  const signed = logged.signOff ? [] : [told, ...others].map((other) => ({ ...other, signOff: true }));
  for (const convention of rowOf(refusal).cannotRun ? [] : [...others, ...signed])
    if (!(await submit(convention, said))) return { convention, row };
  return { convention: told, row: rowOf(refusal) };
}

type Base = { commit: string; branch: string | null; checks: Checks };

/** `isSetUp` is false where set-up fails on the base, so that nothing can be run there. */
export async function tryCommitting(context: RunContext, { commit, branch, checks }: Base, isSetUp: boolean) {
  const [convention, hooks] = await Promise.all([conventionAt(context.repo, commit), hooksOf(context)]);
  const rows: HookBaseline[] = [];
  const found = { convention, hasHooks: hooks.length > 0, hooks: rows };
  if (!isSetUp || (hooks.length === 0 && !checks.format)) return found;

  await using runner = new GateRunner(context, 'gate');
  const staged = {
    subject: subjectOf(commit, checks),
    parent: await parentFor(context.repo, commit),
    branch,
  };
  if (checks.format) rows.push(rowOf(await runFormatter(runner, staged, checks.format)));
  for (const hook of hooks.filter(({ name }) => name === 'pre-commit')) {
    const replayed = rowOf(await runHook(runner, staged, hook, ''));
    const script = 'path' in hook ? readTextOrEmpty(hook.path) : hook.command;
    // The last commit may have skipped the hooks, so a refusal of it alone says nothing.
    const withNothingStaged = () => runHook(runner, { ...staged, parent: commit }, hook, '');
    rows.push(replayed.green || replayed.cannotRun ? replayed : rowOf(await withNothingStaged(), script));
  }
  if (!hooks.some(({ name }) => name === 'commit-msg')) return found;
  const tried = await tryMessages(runner, staged, hooks, convention);
  return { ...found, convention: tried.convention, hooks: [...rows, tried.row] };
}
