import { discoveryRole, type Plan } from '../agents/roles/discovery.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { DiscoveryInput } from '../loop/jobs/inputs.ts';
import type { Charter } from '../loop/schema/texts.ts';
import { listPaths } from '../repo/diff.ts';
import { getText, putText, readerOf, storeItems } from '../repo/records/texts.ts';
import { paragraphs } from '../text.ts';
import { missingPrograms } from '../verify/workbench/missing-programs.ts';
import { type Pass, passActivity, runReadOnly } from './runtime/pass.ts';
import { readBackground, readPlan } from './runtime/read-inputs.ts';
import { storeNote, storeText } from './runtime/store-results.ts';

const MOST_FACTS = 200;

export const discover: Activities['discover'] = passActivity('discovery', async (pass, input) => {
  const { repo, journal } = pass;
  const { graph, tip } = input;
  const extension = input.extension && (await getText(repo, input.extension));
  const background = await readBackground(pass);
  const note = input.note && (await getText(repo, input.note));
  const files = await listPaths(repo, tip);
  const items = await readPlan(repo, input.items);
  const backlog = await readBacklog(pass, input);

  const ending = await runReadOnly(pass, ({ shell }, setUp) =>
    discoveryRole(background, {
      ...{ files, items, graph, extension, backlog, note: note || null, signoffs: input.signoffs },
      saveFact: (text) => journal.append({ is: 'fact', text }),
      async missingPrograms(commands) {
        if ((await missingPrograms(shell, commands)).length === 0) return [];
        // Set-up may install them.
        await setUp();
        return missingPrograms(shell, commands);
      },
    }),
  );

  const { charter } = background;
  const saved = journal.entries.flatMap((entry) => (entry.is === 'fact' ? [entry.text] : []));
  const facts = [...new Set([...charter.facts, ...(note ? note.facts : []), ...saved])].slice(-MOST_FACTS);
  const report = ending.is === 'reported' ? ending.report : { handoff: ending.said };
  if ('plan' in report) {
    const extended = extension !== null && !charter.goal.endsWith(extension);
    const goal = extended ? `${charter.goal}\n\n${extension}` : charter.goal;
    const known = {
      goal,
      document: charter.document,
      folder: charter.folder,
      facts,
      ...(await rulesOf(pass, input, charter, report.plan)),
    };
    return { is: 'plan', proposal: await storeProposal(pass, report.plan, known) };
  }
  const stored = await storeNote(pass, { summary: report.handoff, facts }, MOST_FACTS);
  return ending.is === 'failed'
    ? { is: 'failed', note: stored, why: await storeText(pass, ending.why) }
    : { is: 'more', note: stored };
});

/** The rules that the owner approved stay, unless the report says that one is lifted. So do those of a revised plan. */
async function rulesOf({ repo }: Pass, { approvedCharter }: DiscoveryInput, draft: Charter, plan: Plan) {
  const approved = approvedCharter ? (await getText(repo, approvedCharter)).groundRules : [];
  const lifted = approved.filter((rule) => plan.liftedRules?.includes(rule));
  const all = new Set([...approved, ...(plan.groundRules ?? draft.groundRules)]);
  return {
    groundRules: [...all].filter((rule) => !lifted.includes(rule)),
    report: paragraphs(...lifted.map((rule) => `This plan lifts the ground rule: ${rule}`), plan.report),
  };
}

async function readBacklog({ repo }: Pass, { backlog }: DiscoveryInput) {
  if (!backlog) return backlog;
  const { given, drafts, questions } = backlog;
  const read = await readerOf(repo, [given, ...drafts, ...questions]);
  return { given: read(given), drafts: drafts.map(read), questions: questions.map(read) };
}

async function storeProposal(pass: Pass, plan: Plan, charter: Charter) {
  const { setup, gates, fullGates, format, items, questions, signoffs } = plan;
  return {
    charter: await putText(pass.repo, charter),
    checks: { setup: setup || null, gates, fullGates, ...(format && { format }) },
    items: await storeItems(pass.repo, items),
    decisions: await Promise.all(
      questions.map(async (asked) => ({ ...asked, text: await storeText(pass, asked.text) })),
    ),
    signoffs: await Promise.all(
      signoffs.map(async ({ why, ...permission }) => ({ permission, why: await storeText(pass, why) })),
    ),
  };
}
