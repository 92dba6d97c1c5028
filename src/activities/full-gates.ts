// The full gates take no slot of the gates' capacity: one run would hold up every item for as long as it lasts.
import { hashOf } from '../home/hash.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import { getText, putText } from '../repo/records/texts.ts';
import { paragraphs } from '../text.ts';
import { bisectFailure } from '../verify/full-gates/bisect.ts';
import { judgeFullGates } from '../verify/full-gates/run.ts';
import { describeFailure, signatureOf } from '../verify/gates/failure.ts';
import { activity } from './runtime/activity.ts';
import { readKnownReds } from './runtime/read-inputs.ts';
import { openRunContext } from './runtime/run-context.ts';
import { storeText } from './runtime/store-results.ts';

const NO_CULPRIT = {
  onBase: 'It fails on the base too, so no commit of this loop is at fault.',
  notInWarm:
    'It passes in a reused workspace. It may depend on a file that is ignored or was never committed, or fail only now and then.',
  tooSlow: 'It ran out of time, so no earlier commit was tried. Look for a hang.',
};

export const runFullGates: Activities['runFullGates'] = activity(async (input) => {
  const context = await openRunContext(input);
  const { repo } = context;
  const startedAt = Date.now();
  const knownReds = await readKnownReds(repo, input);
  const { red, flakes, redOnBase } = await judgeFullGates(context, { ...input, knownReds });
  return {
    ms: Date.now() - startedAt,
    flakes: flakes.length > 0 ? await putText(repo, flakes) : undefined,
    redOnBase: await Promise.all(
      [...redOnBase].map(async ([gate, tests]) => ({ gate, tests: await putText(repo, tests) })),
    ),
    failure: red && {
      gate: red.failure.gate.name,
      tests: await putText(repo, red.tests),
      detail: await storeText(
        context,
        paragraphs(red.onBase && NO_CULPRIT.onBase, describeFailure(red.failure)),
      ),
      signature: hashOf(signatureOf(red.failure), 16),
      onBase: red.onBase,
    },
  };
});

export const bisect: Activities['bisect'] = activity(async (input) => {
  const context = await openRunContext(input);
  const { repo } = context;
  const { gate, tests, detail } = input.failure;
  const found = await bisectFailure(context, { ...input, gate, tests: await getText(repo, tests) });
  const culprit = found.is === 'found' ? { commit: found.commit, item: found.item } : undefined;
  const cause =
    found.is === 'found'
      ? `It first fails at commit ${found.commit}${found.item ? `, of item ${found.item}` : ''}. "git show ${found.commit.slice(0, 12)}" shows that change.`
      : NO_CULPRIT[found.is];
  return { culprit, detail: await storeText(context, paragraphs(cause, await getText(repo, detail))) };
});
