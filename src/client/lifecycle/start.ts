import { realpathSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import type { MayInstall } from '../../agents/acp/programs/adapter.ts';
import { UserError } from '../../errors.ts';
import { readSnapshot } from '../../home/snapshot.ts';
import type { OnProgress } from '../../home/tools.ts';
import { beginLoop, newCharter } from '../../loop/phases/begin.ts';
import { ItemSpec, type Kind } from '../../loop/schema/plan.ts';
import { branchOf, docsBranchOf } from '../../loop/state/names.ts';
import { isOver } from '../../loop/state/phases.ts';
import { assertFewWords } from '../../loop/state/sizes.ts';
import {
  assertSupported,
  type Checkout,
  findCheckout,
  initCheckout,
  requireCheckout,
} from '../../repo/checkout/checkout.ts';
import { loopBranches } from '../../repo/owner/branches.ts';
import { putText } from '../../repo/records/texts.ts';
import { createRepository } from '../../repo/repository.ts';
import { storeSettings } from '../../repo/workspace/siblings.ts';
import { headlineOf } from '../../text.ts';
import { checksAt } from '../../verify/inference/infer.ts';
import { readFrom } from '../backlog/detect-format.ts';
import { describeImport, type ImportedWork, storeWork } from '../backlog/imported-work.ts';
import { factsFromEarlierLoops } from '../delivery/facts.ts';
import { explain } from '../input/explain.ts';
import { type LoopRef, listLoops } from '../loops.ts';
import { assertName, lockName, nameFrom, newLoopId } from '../names.ts';
import { launch, nameInUse, nameTaken } from './launch.ts';
import { preflight } from './preflight.ts';

export type StartOptions = {
  cwd: string;
  goal?: string;
  /** By default, a few words of the goal. */
  name?: string;
  /** A plan, a spec or a backlog: a path, "-" for standard input, or GitHub issues. */
  from?: string;
  /** A single item, with no discovery and no questions before it starts. */
  task?: string;
  /** Items that the engine made, which start with no questions, as a task does. */
  plan?: { goal: string; items: ItemSpec[] };
  /** The task's kind and commands. */
  item?: { kind?: Kind; sameOutput?: string; benchmark?: string; gain?: string };
  takeDefaults: boolean;
  /** Asked where there is no commit to start from. */
  mayInit?: (offer: InitOffer) => Promise<boolean>;
  /** Asked before an agent's adapter is fetched. */
  mayInstall?: MayInstall;
  onProgress?: OnProgress;
};

export async function startLoop(options: StartOptions): Promise<LoopRef> {
  const { task, onProgress } = options;
  if (options.name !== undefined) assertName(options.name);
  const work = await readWork(options);
  const { goal, document } = work;
  const checkout = await checkoutToStartIn(options);
  const { root, key, branch } = checkout;
  await assertSupported(checkout);
  const { settings, config, environment, remote } = await preflight(root, options);

  const fullGates = work.is === 'plan' ? work.fullGates : undefined;
  const twice = Object.keys(fullGates ?? {}).find((name) => Object.hasOwn(config.gates, name));
  if (twice)
    throw new UserError(`"${twice}" is a full gate in the plan, and a gate in handoff.yaml. Rename one.`);

  if (options.from !== undefined && work.is !== 'plan')
    onProgress?.(describeImport(work, config.conversational));

  using claim = await claimName(root, options.name, goal);
  const loop = { id: newLoopId(claim.name), name: claim.name, checkout: root };
  const base = { branch, commit: checkout.commit ?? '' };
  if (checkout.dirty)
    onProgress?.('The loop starts from the last commit. Of uncommitted files, it reads only handoff.yaml.');

  async function prepare() {
    const repo = await createRepository(loop.id, root, base.commit);
    const facts = await factsFromEarlierLoops(repo.ownerGitDir);
    if (facts.length > 0)
      onProgress?.(`Facts kept from accepted loops, offered to this one: ${facts.length}.`);
    const { items, backlog, issues } = await storeWork(repo, work, config.conversational);
    const folder = relative(root, realpathSync.native(options.cwd)) || undefined;
    // Discovery starts from these, and so has a workspace with the dependencies in it. Its plan then replaces them.
    const inferred = await checksAt(repo, base.commit, { hasSetup: config.setup !== null, folder });
    const discovers = items === null || Boolean(backlog?.given);
    const forDiscovery = discovers ? { setup: inferred.setup, gates: {} } : undefined;
    const charter = newCharter({ goal, document: document || undefined, folder, facts });
    const found = settings.gates === undefined ? inferred : forDiscovery;
    const beginning = {
      id: loop.id,
      name: loop.name,
      base,
      settings: await storeSettings(repo, settings, onProgress),
      config,
      charter: await putText(repo, charter),
      items,
      backlog,
      issues,
      proposed: fullGates ? { setup: null, gates: {}, ...found, fullGates } : found,
      takeDefaults: options.takeDefaults || task !== undefined || options.plan !== undefined,
    };
    return { repo, environment, state: beginLoop(beginning, Date.now()) };
  }
  await launch({ loop, key, prepare, remote, onProgress });
  return loop;
}

async function readWork(options: StartOptions): Promise<ImportedWork & { goal: string }> {
  const { cwd, from, task, item, plan } = options;
  if (plan) return { is: 'plan', format: 'a plan', document: '', ...plan };
  const brought = from === undefined ? null : await readFrom(cwd, from);
  const goal = (task ?? options.goal)?.trim() || brought?.goal;
  if (!goal) {
    throw new UserError(
      task === undefined
        ? 'Say what the loop is for: handoff start "<goal>", or handoff start --from plan.yaml'
        : 'Say what is to be done: handoff run "<task>"',
    ).orWithoutFlags('Say what the loop is for: give a goal, or a plan.');
  }
  assertFewWords(goal);
  if (task === undefined) {
    // If a goal is given along with a spec, the spec's text is kept as the document.
    const replaced = brought?.is === 'prose' && brought.goal !== goal ? brought.goal : '';
    return { is: 'prose', format: 'prose', ...brought, goal, document: brought?.document || replaced };
  }
  const title = headlineOf(goal);
  const parsed = ItemSpec.safeParse(
    { id: 'T1', title, details: title === goal ? '' : goal, ...item },
    { reportInput: true },
  );
  if (!parsed.success) throw new UserError(`The task's ${explain(parsed.error.issues).message}`);
  return { is: 'plan', format: 'a task', goal, document: '', items: [parsed.data] };
}

/** A derived name that is taken gets a number, unless an unfinished loop with the same goal has it. */
export async function claimName(
  root: string,
  given: string | undefined,
  goal: string,
  stem = nameFrom(goal),
) {
  for (let number = 1; ; number++) {
    const name = given ?? (number === 1 ? stem : `${stem}-${number}`);
    const held = await lockName(name);
    const obstacle = await obstacleTo(root, name, goal).catch((error) => ({ error, isFinal: true }));
    if (!obstacle) return { ...held, name };
    held[Symbol.dispose]();
    if (given !== undefined || obstacle.isFinal) throw obstacle.error;
  }
}

async function obstacleTo(root: string, name: string, goal: string) {
  const same = (other: { name: string }) => other.name.split('/')[0]?.toLowerCase() === name.toLowerCase();
  const loop = (await listLoops(root)).find(same);
  if (loop) {
    const status = (await readSnapshot(loop.id))?.status;
    return { error: nameTaken(loop.name), isFinal: status?.goal === goal && !isOver(status) };
  }
  const branches = (await loopBranches(root)).filter((branch) => same(branch) && branch.remote === null);
  const docs = branches.find(({ holds }) => holds === 'docs');
  const code = branches[0];
  if (!code) return null;
  const message = docs
    ? `The branch ${docsBranchOf(docs.name)} holds an earlier loop. Go on with it ("handoff restore ${name}")`
    : `The branch ${branchOf(code.name)} already exists. Rename or delete it`;
  return { error: nameInUse(message), isFinal: false };
}

/** `hasFiles`: there are files of the owner's, which stay uncommitted, and which the loop will not see. */
export type InitOffer = { folder: string; isRepository: boolean; hasFiles: boolean };

/** The offer as a question, and as a notice for an owner who has agreed in advance. */
export function initText({ folder, isRepository, hasFiles }: InitOffer) {
  const doing = isRepository
    ? `an empty first commit in ${folder}`
    : `a git repository in ${folder}, with an empty first commit`;
  const unseen = hasFiles ? ' The files there stay uncommitted, so the loop will not see them.' : '';
  return { question: `Make ${doing}?${unseen}`, notice: `Making ${doing}.${unseen}` };
}

/** A loop starts from a commit. In an empty folder, or a repository with none, the owner is offered an empty one. */
async function initOffer(cwd: string, checkout: Checkout | null, from = '.'): Promise<InitOffer | null> {
  if (checkout?.commit) return null;
  const folder = checkout?.root ?? cwd;
  const beside = ['.git', '.DS_Store', 'handoff.yaml', resolve(cwd, from)].map((path) =>
    resolve(folder, path),
  );
  const hasFiles = (await readdir(folder)).some((name) => !beside.includes(resolve(folder, name)));
  // A folder with files and no repository is more likely the wrong folder than a new project.
  return checkout || !hasFiles ? { folder, isRepository: checkout !== null, hasFiles } : null;
}

/** Throws if no loop could start here, so that the owner does not type a goal in vain. */
export async function assertCanStart(cwd: string, name?: string, mayInstall?: MayInstall): Promise<void> {
  if (name !== undefined) assertName(name);
  const checkout = await findCheckout(cwd);
  const offer = await initOffer(cwd, checkout);
  await preflight(offer?.folder ?? (checkout ?? (await requireCheckout(cwd))).root, { mayInstall });
}

async function checkoutToStartIn({ cwd, from, mayInit, mayInstall }: StartOptions): Promise<Checkout> {
  const checkout = await findCheckout(cwd);
  const offer = mayInit && (await initOffer(cwd, checkout, from));
  if (!offer) return checkout ?? requireCheckout(cwd);

  await preflight(offer.folder, { mayInstall });
  if (!(await mayInit(offer))) {
    const lack = offer.isRepository ? 'has no commit yet' : 'is not a git repository';
    const commit = `${offer.folder} ${lack}. Commit the files that the loop should start from`;
    const message = offer.hasFiles
      ? `${commit}, or add --init to start from an empty commit, without them.`
      : `${offer.folder} ${lack}. Add --init to start a new project there, from an empty first commit.`;
    throw new UserError(message).orWithoutFlags(`${commit}.`);
  }
  await initCheckout(offer.folder);
  return requireCheckout(cwd);
}
