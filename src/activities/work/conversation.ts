// What carries a work pass's conversation on: the one before it, and whatever the owner says while it runs.

import { type Background, itemSection, sectionText } from '../../agents/brief/brief.ts';
import { promptLine } from '../../agents/brief/prompts.ts';
import { entriesIn, readChain } from '../../agents/journal/segments.ts';
import { hasHeard } from '../../agents/pass/updates.ts';
import { changeableParts, type WorkContext } from '../../agents/roles/work.ts';
import { passPath } from '../../home/loop-files.ts';
import { type ItemInput, itemInput } from '../../loop/jobs/inputs.ts';
import { passFolder } from '../../loop/state/names.ts';
import { changedFiles, pathsOf } from '../../repo/diff.ts';
import { stateAt } from '../../repo/records/state.ts';
import { DOCS, readRef } from '../../repo/refs.ts';
import { bullets, listed, paragraphs } from '../../text.ts';
import type { Pass } from '../runtime/pass.ts';
import { readSpec, readVerdicts } from '../runtime/read-inputs.ts';

/** After this, no provider's cache holds the conversation, and a fresh brief costs less. */
const LONGEST_GAP_MS = 60 * 60_000;
const MOST_CHANGES_LISTED = 30;

/** `commit` is what the workspace now holds. */
export async function earlierConversation(
  pass: Pass,
  { loop, item }: ItemInput,
  commit: string,
  notices: string[],
) {
  const { conversation, work, failed, rejected } = item.latest;
  if (!conversation || !work || (pass.settings.agent.kind ?? 'builtin') !== 'builtin') return undefined;
  const chain = await readChain(passPath(loop, passFolder(conversation, 'work', item.id)));
  const endedAt = chain.flatMap(({ lines }) => lines).at(-1)?.at;
  if (!endedAt || Date.now() - Date.parse(endedAt) > LONGEST_GAP_MS) return undefined;
  const changed = pathsOf(await changedFiles(pass.repo, work.commit, commit));
  const text = paragraphs(
    promptLine('continued', 'ended'),
    (failed || rejected !== undefined) && promptLine('continued', 'facts'),
    changed.length > 0 && `${promptLine('continued', 'changed')} ${listed(changed, MOST_CHANGES_LISTED)}`,
    bullets(notices),
  );
  return { entries: entriesIn(chain), text };
}

/** Follows the recorded state, so that the owner's words reach the pass with no message to its worker. */
export function followOwner(pass: Pass, input: ItemInput, background: Background, context: WorkContext) {
  const { repo, journal } = pass;
  const atStart = { stored: input.item.spec, spec: context.item };
  const inBrief = changeableParts(background, context);
  const gates = { ...input.checks.gates, ...(context.item.check && { check: context.item.check }) };
  let now = { ...atStart, parts: inBrief };
  let seen: string | null = null;

  async function latest(): Promise<string[]> {
    const docs = await readRef(repo, DOCS);
    if (!docs || docs === seen) return now.parts;
    const loop = await stateAt(repo, docs);
    // A record may lag behind the state from which the pass was started.
    if (loop.revision > Number(input.run)) {
      const job = { is: 'work', item: input.item.id, pass: input.pass, key: '' } as const;
      const { item, verdicts, signoffs } = itemInput(loop, job, Date.now());
      if (item.stage.is === 'pass' && item.stage.pass === input.pass) {
        const spec = await readSpec(repo, item);
        const told = { ...background, verdicts: await readVerdicts(repo, verdicts) };
        const permissions = [...signoffs, ...item.permissions];
        if (spec.check !== now.spec.check) gates.check = spec.check ?? input.checks.gates.check ?? 'true';
        now = {
          stored: item.spec,
          spec,
          parts: changeableParts(told, { ...context, item: spec, permissions }),
        };
      }
    }
    seen = docs;
    return now.parts;
  }

  return {
    updates: { inBrief, latest },
    /** What the `test` tool runs. It follows an edit of the item's check. */
    gates,
    /** The item as the agent last heard it. */
    heardItem: () => (hasHeard(journal.entries, sectionText(itemSection(now.spec))) ? now : atStart),
  };
}
