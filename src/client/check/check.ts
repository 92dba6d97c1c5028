// `handoff check`: verifies a branch against its base, with no loop, no model and no Temporal.

import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import type { MayInstall } from '../../agents/acp/programs/adapter.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { Kind } from '../../loop/schema/plan.ts';
import type { Settings } from '../../loop/schema/settings.ts';
import { allGates } from '../../loop/state/checks.ts';
import { configOf, fullGateTimeout, timeoutsOf } from '../../loop/state/limits.ts';
import { grantsOf } from '../../loop/state/permissions.ts';
import { commitsSince } from '../../repo/checkout/merge-base.ts';
import { commitTree, readCommit, treeOf } from '../../repo/commits.ts';
import { completeCommit, importCommit } from '../../repo/copy.ts';
import { writeObject } from '../../repo/git/objects.ts';
import { setRef, TIP } from '../../repo/refs.ts';
import { createRepository, followCheckout, type Repository } from '../../repo/repository.ts';
import { withPins } from '../../repo/workspace/siblings.ts';
import { commitUncommitted } from '../../repo/workspace/uncommitted.ts';
import { ownerEnvironment } from '../../sandbox/policy/environment.ts';
import { ensureSandbox } from '../../sandbox/readiness.ts';
import { headlineOf, listed, paragraphs, shortId } from '../../text.ts';
import { GateRunner } from '../../verify/gates/runner.ts';
import { forgetRedGates } from '../../verify/gates/store.ts';
import { grantedKeys } from '../../verify/workbench/granted-files.ts';
import { programVersions } from '../../verify/workbench/warm-start.ts';
import type { RunContext } from '../../verify/workbench/workbench.ts';
import { type CommitToCheck, checkChange } from './change.ts';
import { allowancesFor, allowing, openFindings } from './findings.ts';
import { claimFolder } from './folder.ts';
import { commandsFor } from './gates.ts';
import { openProgress } from './progress.ts';
import { packageSettingsOf, type Scope, scopeOf, settingsFor } from './scope.ts';

/** A loop gives mutants longer, but nobody waits for that at a prompt. */
const MUTANTS_MS = 1500;
const MOST_MESSAGES = 50;

export type CheckOptions = {
  cwd: string;
  base?: string | undefined;
  kind?: Kind | undefined;
  commits?: boolean | undefined;
  working?: boolean | undefined;
  review?: boolean | undefined;
  fresh?: boolean | undefined;
  allow?: string[] | undefined;
  mutantsMs?: number | undefined;
  committedOnly?: Scope['committedOnly'];
  mayInstall?: MayInstall;
  signal: AbortSignal;
  onProgress: OnProgress;
};

export type CheckResult = Awaited<ReturnType<typeof checkBranch>>;

export async function checkBranch(options: CheckOptions) {
  const { cwd, kind, working = false, mutantsMs = MUTANTS_MS, signal, onProgress } = options;
  const [began, runs] = [Date.now(), { count: 0, ms: 0 }];
  const isAllowed = allowing(options.allow ?? []);
  const scope = { ...(await scopeOf(cwd, options.base, working)), committedOnly: options.committedOnly };
  const { head, notes } = scope;
  const { settings: written, branchEditsThem } = await settingsFor(scope);
  if (branchEditsThem) notes.push('This branch changes handoff.yaml. The settings are those of the base.');
  const { settings, environment } = await withAgent(head.root, written, options);

  const conditions = [settings.sandbox, programVersions(environment)];
  using folder = await claimFolder(head, { conditions, fresh: options.fresh, signal, onProgress });
  const [repo] = await Promise.all([
    createRepository(folder.id, head.root, head.commit),
    folder.isNew && !options.review && ensureSandbox(settings.sandbox, onProgress),
  ]);
  await Promise.all([folder.keep(), forgetRedGates(folder.id), folder.isNew || followCheckout(repo)]);
  const { base, tip, changes } = await changesIn(repo, scope, options);

  using progress = openProgress(onProgress);
  const limits = { config: configOf(settings), trial: { ms: 0 } };
  const context: RunContext = {
    ...{ repo, grants: {}, signal, onCommand: progress.onCommand },
    ...{ gateTimeoutMs: timeoutsOf(limits).gate, fullGateTimeoutMs: fullGateTimeout(limits) },
    // Commits that exist have met their hooks, or were made without them on purpose.
    settings: { ...(await withPins(repo, settings, onProgress)), hooks: false },
    environment: { ...environment, ...(await grantedKeys(head.root, grantsOf(settings, {}).files)) },
    packageSettings: await packageSettingsOf(scope),
    onCommandEnd(ms) {
      runs.count++;
      runs.ms += ms;
    },
  };
  const commands = await commandsFor(context, base, tip, relative(head.root, realpathSync.native(cwd)));
  const gates = allGates(commands.checks);
  if (Object.keys(gates).length === 0 && changes.length > 0)
    notes.push('No way to run tests was found. Give one under "gates" in handoff.yaml.');
  const review = options.review ? await (await import('./review.ts')).openReviewer(context, base) : undefined;

  await using runner = new GateRunner(context, 'gate');
  const checked = [];
  for (const [index, change] of changes.entries()) {
    const place = changes.length > 1 ? `${index + 1}/${changes.length} ${shortId(change.commit)}: ` : '';
    const onStep = (step: string) => progress.onStep(place + step);
    const checker = { runner, commands, kind, mutantsMs, review, onStep };
    const { findings, ...rest } = await checkChange(checker, change, change === changes.at(-1));
    checked.push({ ...rest, findings: findings.map((one) => ({ ...one, allowed: isAllowed(one) })) });
  }
  signal.throwIfAborted();
  const open = openFindings(checked);
  return {
    passed: open.length === 0,
    base: scope.base,
    head: {
      branch: head.branch,
      commit: head.commit,
      tree: await treeOf(repo, tip),
      uncommitted: tip !== head.commit,
    },
    ...{ setup: commands.checks.setup, gates, branchEditsSettings: branchEditsThem, notes },
    changes: checked,
    /** The values of `--allow` that would accept the open findings, red gates aside. */
    allow: allowancesFor(open),
    ms: Date.now() - began,
    /** Of set-up and the gates, whole or in part. */
    runs,
  };
}

/** Only a review needs an agent, and the code that checks one is slow to load. */
async function withAgent(root: string, written: Settings, { review, onProgress, mayInstall }: CheckOptions) {
  const settings = { ...written, remote: undefined, notify: undefined };
  if (!review) return { settings, environment: ownerEnvironment(settings, {}) };
  const { preflight } = await import('../lifecycle/preflight.ts');
  return preflight(root, { settings, onProgress, mayInstall });
}

/** Copies the commits into the engine's repository. `tip` is HEAD, with the uncommitted work if that is wanted. */
async function changesIn(repo: Repository, scope: Scope, { commits: each, working }: CheckOptions) {
  const { head, notes } = scope;
  await importCommit(repo, head.commit);
  await setRef(repo, TIP, head.commit);
  const ids = await commitsSince(head, scope.base.commit);
  const empty = await commitTree(repo, {
    tree: await writeObject(repo, 'tree', Buffer.alloc(0)),
    parents: [],
    message: 'Nothing',
    date: '0 +0000',
  });
  const base = scope.base.commit ?? empty;
  const { commit: tip, leftOut } =
    working && head.dirty ? await commitUncommitted(repo, head.commit) : { commit: head.commit, leftOut: [] };
  if (leftOut.length > 0) notes.push(`Left out, as secrets or build output: ${listed(leftOut, 5)}`);
  if (tip !== head.commit) ids.push(tip);

  async function changeOf(commit: string, own: string[], parent?: string): Promise<CommitToCheck> {
    const { parents } = await readCommit(repo, commit);
    const messages = await Promise.all(
      own.slice(0, MOST_MESSAGES).map(async (id) => (await readCommit(repo, id)).message.trim()),
    );
    const more = own.length > 1 ? `, and ${own.length - 1} more` : '';
    const title = (headlineOf(messages[0] ?? '').trim() || 'No message') + more;
    const ends = parent ? { parent } : { parent: parents[0] ?? empty, merged: parents[1] };
    return { commit, title, messages: paragraphs(...messages), ...ends };
  }
  const changes: CommitToCheck[] = [];
  if (each) for (const id of ids) changes.push(await changeOf(id, [id]));
  else if ((await treeOf(repo, base)) !== (await treeOf(repo, tip)))
    changes.push(await changeOf(tip, ids, base));

  const needed = new Set(
    changes.flatMap(({ commit, parent, merged }) => [base, commit, parent, merged ?? parent]),
  );
  for (const commit of needed)
    if (commit !== empty && (commit !== tip || tip === head.commit)) await completeCommit(repo, commit);
  return { base, tip, changes };
}
