import type { Attempt, Background } from '../../agents/brief/brief.ts';
import { promptLine } from '../../agents/brief/prompts.ts';
import type { FailedItem } from '../../agents/roles/failed-item.ts';
import type { ListedItem } from '../../agents/roles/proposed-item.ts';
import type { AuditInput, JobInput, VerdictInput } from '../../loop/jobs/inputs.ts';
import type { Item } from '../../loop/schema/loop.ts';
import type { ItemSpec, Permission } from '../../loop/schema/plan.ts';
import { isUnderWay, specOf } from '../../loop/state/items.ts';
import { survivorText } from '../../loop/state/mutants.ts';
import { backgroundOf } from '../../passes/background.ts';
import { changedFiles, MOST_PATCH_BYTES, pathsOf } from '../../repo/diff.ts';
import { getText, readerOf } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { listed, paragraphs, truncated } from '../../text.ts';
import { patchWithoutMoves } from '../../verify/mutation/moves.ts';
import type { Pass } from './pass.ts';

const VERDICT_CHARACTERS = 40_000;

export async function readBackground(pass: Pass, model?: string): Promise<Background> {
  const { repo, input } = pass;
  const [charter, verdicts] = await Promise.all([
    getText(repo, input.charter),
    readVerdicts(repo, input.verdicts),
  ]);
  const atHand = [charter.folder, input.item && (await filesInHand(repo, input.item))].join(' ');
  return backgroundOf(pass, { charter, verdicts, atHand, model });
}

/** The item's text, which may name files, and the files that its work so far has changed. */
async function filesInHand(repo: Repository, item: Item): Promise<string> {
  const [{ title, details, reads }, { work }] = [await readSpec(repo, item), item.latest];
  const changed = work ? pathsOf(await changedFiles(repo, work.base, work.commit)) : [];
  return [title, details, ...reads, ...changed].join(' ');
}

export async function readVerdicts(
  repo: Repository,
  inputs: VerdictInput[],
): Promise<Background['verdicts']> {
  const read = await readerOf(
    repo,
    inputs.flatMap(({ question, words }) => [question, ...words]),
  );
  const verdicts = inputs.map(({ about, question, choice, words: stored }) => {
    const words = stored.map((ref) => read(ref)).join('\n  Then: ');
    const said = [choice !== words.trim() && choice, words].filter(Boolean).join(': ');
    return { about, question: question ? read(question) : '', said };
  });
  // Short verdicts stay whole, and long ones share the room equally.
  const long = verdicts.filter(({ said }) => said.length > VERDICT_CHARACTERS / verdicts.length);
  const room = VERDICT_CHARACTERS / long.length;
  return verdicts.map((verdict) => ({ ...verdict, said: truncated(verdict.said, room) }));
}

function causeOf(origin: Item['origin'], { check }: ItemSpec): string {
  if (origin.is !== 'repair') return origin.is;
  return origin.inCi ? 'ci' : origin.full ? 'full' : check ? 'check' : 'repair';
}

export async function readSpec(repo: Repository, item: Item): Promise<ItemSpec> {
  const { origin, history } = item;
  const spec = specOf(item, await readerOf(repo, [item.spec]));
  const why = promptLine('origins', history.splitAt ? 'split' : causeOf(origin, spec));
  const wish = origin.is === 'followUp' && origin.isWish && promptLine('origins', 'wish');
  const { inputs = [] } = item.seen?.trial ? await getText(repo, item.seen.trial) : {};
  const fixed =
    inputs.length > 0 && `Leave these as they are, since its commands use them: ${listed(inputs)}`;
  const fault = origin.is === 'repair' && (await getText(repo, origin.detail));
  return { ...spec, details: paragraphs(spec.details, why, wish, fault, fixed) };
}

export function readAttempts(repo: Repository, { history }: Item): Promise<Attempt[]> {
  return Promise.all(
    (history.failures ?? []).map(async ({ cause, detail, reflection }) => ({
      isReview: cause === 'review',
      detail: await getText(repo, detail),
      reflection: reflection ? await getText(repo, reflection) : null,
    })),
  );
}

/** Empty unless the item's latest work has just been sent back for its surviving mutants. */
export async function survivorsToKill(repo: Repository, { latest, history: { fallback } }: Item) {
  const isSentBack = fallback?.mutants && fallback.work.commit === latest.work?.commit;
  return isSentBack && fallback.mutants
    ? (await getText(repo, fallback.mutants)).survivors.map(survivorText)
    : [];
}

export function readReviewerTests(repo: Repository, { history: { reviewerTests = [] } }: Item) {
  return Promise.all(
    reviewerTests.map(async ({ test, dropped }) => ({ ...(await getText(repo, test)), dropped })),
  );
}

async function readPatch(repo: Repository, { latest: { work } }: Item): Promise<string> {
  return work ? patchWithoutMoves(repo, work, MOST_PATCH_BYTES) : '';
}

export async function readFailed(repo: Repository, item: Item): Promise<FailedItem> {
  return {
    item: await readSpec(repo, item),
    patch: await readPatch(repo, item),
    attempts: await readAttempts(repo, item),
  };
}

export async function readPlan(repo: Repository, items: AuditInput['items']): Promise<ListedItem[]> {
  const specs = items.map(({ spec }) => spec);
  const read = await readerOf(repo, specs);
  const stateOf = ({ draft, stage }: Pick<Item, 'draft' | 'stage'>) =>
    draft ? 'draft' : isUnderWay({ stage }) ? 'under way' : stage.is;
  return items.map((item) => ({ spec: specOf(item, read), state: stateOf(item) }));
}

export async function readKnownReds(repo: Repository, { knownReds }: JobInput) {
  const read = await readerOf(repo, Object.values(knownReds));
  return Object.fromEntries(Object.entries(knownReds).map(([gate, tests]) => [gate, read(tests)]));
}

export async function permissionOf(repo: Repository, item: Item, signoffs: Permission[]) {
  const approved = await Promise.all((item.history.approved ?? []).map((ref) => getText(repo, ref)));
  return { permissions: [...signoffs, ...item.permissions], approved: approved.flat() };
}
