// What an answer will do, and what it did, said to the owner.
import { listed } from '../../text.ts';
import type { Loop, Question, Verdict } from '../schema/loop.ts';
import type { Permission } from '../schema/plan.ts';
import { coversAll, narrowedTo } from '../state/permissions.ts';
import { roundOf } from '../state/phases.ts';
import { APPROVE, askedInExtension, DROP, LAND_UNPROVEN, REJECT, RETRY } from '../state/questions.ts';
import { permissionText } from './question-text.ts';
import type { PlanDiff } from './revision.ts';

export const REVISING = 'The plan is being revised to follow your words, and will be put to you again.';

const permissionsText = (permissions: Permission[]) => permissions.map(permissionText).join('; and ');

/** One line, for an owner who sees the start question without the plan. */
function changesText({ items, edits }: PlanDiff): string {
  const parts = (['added', 'edited', 'dropped'] as const).flatMap((verb) => {
    const ids = items.filter(({ is }) => is === verb).map(({ id }) => id);
    return ids.length > 0 ? [`${verb} ${listed(ids)}`] : [];
  });
  const all = [...parts, ...edits.map(({ field }) => `changed the ${field}`)];
  return `The revision ${all.join('; ') || 'changed no item, ground rule or command'}.`;
}

/** What to know before answering the start question. */
export function startAdvice(loop: Loop, changes: PlanDiff | null): string[] {
  const rejecting = roundOf(loop)?.extension
    ? 'Rejecting drops the extension, and leaves the loop as it was.'
    : 'Rejecting ends the loop.';
  const changing = loop.discovered
    ? 'To send the plan back instead, answer in your own words with what should change.'
    : 'No model revises this plan: to change it, reject it and start again.';
  return [...(changes ? [changesText(changes)] : []), `${rejecting} ${changing}`];
}

/** Null if the owner has said nothing yet. */
export function effectOf(loop: Loop, question: Question): string | null {
  const { id, topic, options, verdict, remarks } = question;
  if (verdict)
    return `${verdict.follows ? `As in ${verdict.follows}: ` : ''}${decided(loop, question, verdict)}`;
  if (!remarks) return null;
  const isRevised = roundOf(loop)?.revise && (topic.is === 'signoff' || topic.is === 'start');
  if (topic.is === 'start' && loop.discovered)
    return isRevised
      ? 'The plan will be revised to follow your words, and put to you again.'
      : 'The plan has been revised.';
  const narrows = topic.is === 'signoff' || topic.is === 'permission';
  return [
    `Your words are kept, but only an option decides ${id}: ${options.join(' or ')}.`,
    options.includes(APPROVE) && 'Words may limit a yes, so approve with none.',
    narrows && 'To allow only some paths, give them as globs.',
    isRevised && 'The plan will be revised to follow your words.',
    topic.is === 'start' &&
      'No model revises this plan: approve starts it as it stands, and gives your words to every pass. To change it, reject it and start again.',
  ]
    .filter(Boolean)
    .join(' ');
}

function decided(loop: Loop, question: Question, { choice, always, only, narrowed }: Verdict): string {
  const { topic, item } = question;
  const yes = choice === APPROVE;
  const who = always ? 'For the rest of the loop, any item' : item;
  if (topic.is === 'decision') return 'The passes that it concerns are told your answer.';
  if (topic.is === 'stuck' || (topic.is === 'asked' && !topic.grant && !topic.call)) {
    if (topic.is === 'stuck' && choice === DROP) return `${item} is dropped.`;
    if (topic.is === 'stuck' && choice === LAND_UNPROVEN) return `${item} may land, marked unproven.`;
    return `${item} gets a new pass, which is told your answer.${always ? ' So is every later pass.' : ''}`;
  }
  if (choice === null || narrowed) return 'Your words are kept. They gave no permission.';
  switch (topic.is) {
    case 'signoff': {
      const when = askedInExtension(loop).includes(question) ? 'Once the extension starts, the' : 'The';
      return yes
        ? `${when} loop may ${permissionText({ ...topic.permission, paths: only ?? topic.permission.paths })}.`
        : `No sign-off is given: an item must ask before it may ${permissionText(topic.permission)}.`;
    }
    case 'permission': {
      if (!yes)
        return `${who} may not ${permissionsText(topic.wanted)}. Those changes are undone, in a new pass.`;
      const given = narrowedTo(topic.wanted, only);
      if (coversAll(given, topic.wanted))
        return `${who} may ${permissionsText(always ? given : topic.wanted)}. The work goes on as it is.`;
      return `${who} may ${permissionsText(given)}. The other changes that were shown are undone, in a new pass.`;
    }
    case 'asked':
      if (topic.grant && yes) return 'The sandbox is opened as asked, for the rest of the loop.';
      if (topic.grant) return `The sandbox stays closed to that${always ? ' for the rest of the loop' : ''}.`;
      return `${who} may ${yes ? '' : 'not '}make that call.`;
    case 'migration':
      return `${topic.item} may ${yes ? '' : 'not '}replace the gates: ${Object.keys(topic.gates).join(', ')}.`;
    case 'knownReds':
      return `The red tests of the gate "${topic.gate}" ${yes ? 'block nothing' : 'are fixed first'}.`;
    case 'redGate':
    case 'gateOff':
      return `The gate "${topic.gate}" is ${choice === DROP ? 'dropped, and checks no change' : 'mended first'}.`;
    case 'slowGate':
      return `The gate "${topic.gate}" runs ${yes ? 'in the background, as a full gate' : 'whole for every item'}.`;
    case 'start':
      if (!yes) return 'The plan is rejected, and none of it runs.';
      return roundOf(loop)?.revise || roundOf(loop)?.revision?.isDone === false
        ? `The plan that you saw is approved. If the revision changes it, ${question.id} is asked again.`
        : 'The plan is approved as it stands. It starts once the round has no open question.';
    case 'unproven':
      return yes
        ? `${item} may land, marked unproven.`
        : `${item} does not land as it is, and gets a new pass.`;
    case 'orphan':
      return `${item} is ${choice === DROP ? 'dropped' : 'kept'}.`;
    case 'redTip':
      return choice === RETRY ? 'The gates run again on a fresh checkout.' : 'The branch is delivered red.';
    case 'steer':
      return choice === REJECT ? 'The plan is not changed.' : 'The plan is changed as shown.';
  }
}
