import { briefBudget } from '../agents/brief/brief.ts';
import { discoveryRole, type Plan } from '../agents/roles/discovery.ts';
import type { RawPlan } from '../agents/roles/plan-revision.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { DiscoveryInput } from '../loop/jobs/inputs.ts';
import type { ItemSpec } from '../loop/schema/plan.ts';
import type { Charter } from '../loop/schema/texts.ts';
import { factsIn, factsNamed, standingFacts, wrongFactsOf } from '../loop/state/facts.ts';
import { runReadOnly } from '../passes/conversation.ts';
import { listPaths } from '../repo/files.ts';
import { getText, putText, readerOf, storeItems } from '../repo/records/texts.ts';
import { paragraphs } from '../text.ts';
import { missingPrograms } from '../verify/workbench/missing-programs.ts';
import { sanitize } from '../verify/workbench/sanitize.ts';
import { type Pass, passActivity } from './runtime/pass.ts';
import { readBackground, readPlan } from './runtime/read-inputs.ts';
import { storeNote, storeText } from './runtime/store-results.ts';
import { surroundingsOf } from './work/surroundings.ts';

const MOST_FACTS = 200;
/** Says how a project is set up and tested, so discovery would read it first. */
const MANIFEST =
  /^(package\.json|pyproject\.toml|tox\.ini|go\.mod|Cargo\.toml|Makefile|(tests?\/)?CMakeLists\.txt|pom\.xml|build\.gradle(\.kts)?|\.github\/workflows\/(ci|tests?)\.ya?ml)$/;

export const discover: Activities['discover'] = passActivity('discovery', async (pass, input) => {
  const { repo, journal } = pass;
  const { graph, tip } = input;
  const extension = input.extension && (await getText(repo, input.extension));
  const background = await readBackground(pass);
  const note = input.note && (await getText(repo, input.note));
  const files = await listPaths(repo, tip);
  const items = await readPlan(repo, input.items);
  const read = await readerOf(repo, [...input.drafts, ...input.closed.map((item) => item.note)]);
  const drafts = input.drafts.map(read);
  const backlog = await readBacklog(pass, input, drafts);
  const { charter } = background;
  const learnt = input.closed.flatMap(({ kind, note }) => factsIn(kind, read(note)));
  const own = [...charter.facts, ...(note ? note.facts : [])];
  const told = standingFacts([...own, ...learnt], wrongFactsOf(charter, input.wrongFacts));
  const proposed = drafts.filter(({ id }) => !backlog?.given.some((item) => item.id === id));
  const earlier = drafts.length > 0 && charter.plan ? { ...charter.plan, items: proposed } : undefined;
  const reads = files.filter((path) => MANIFEST.test(path));
  const task = {
    title: '',
    details: extension ?? charter.goal,
    kind: 'change' as const,
    reads,
    isGoal: true,
  };
  // A plan so far needs room of its own.
  const room = briefBudget(background) / (backlog || items.length > 0 ? 2 : 1);
  const code = await surroundingsOf(pass, tip, task, [], room);
  const planSoFar = {
    read: () => journal.entries.findLast((entry) => entry.is === 'plan')?.plan ?? earlier,
    save: (plan: RawPlan) => journal.append({ is: 'plan', plan }),
  };

  const ending = await runReadOnly(pass, ({ shell }, setUp) =>
    discoveryRole(background, {
      ...{ files, items, graph, extension, backlog, note: note || null, signoffs: input.signoffs },
      ...{ facts: told, planSoFar, code },
      saveFact: (text) => journal.append({ is: 'fact', text }),
      async missingPrograms(commands) {
        if ((await missingPrograms(shell, commands)).length === 0) return [];
        // Set-up may install them.
        await setUp();
        return missingPrograms(shell, commands);
      },
    }),
  );

  const saved = journal.entries.flatMap((entry) => (entry.is === 'fact' ? [entry.text] : []));
  const report = ending.is === 'reported' ? ending.report : { handoff: ending.said };
  const added = ('plan' in report && report.plan.facts) || [];
  const facts = latestLines(pass, [...own, ...saved, ...added]);
  if ('plan' in report) {
    const wrongFacts = wrongFactsOf(charter, factsNamed(report.plan.wrongFacts ?? [], [...told, ...saved]));
    const extended = extension !== null && !charter.goal.endsWith(extension);
    const goal = extended ? `${charter.goal}\n\n${extension}` : charter.goal;
    const known = {
      ...charter,
      goal,
      facts,
      wrongFacts,
      ...(await takenFrom(pass, input, charter, report.plan)),
    };
    const changesRules = known.groundRules.join('\n') !== charter.groundRules.join('\n');
    return { is: 'plan', proposal: { ...(await storeProposal(pass, report.plan, known)), changesRules } };
  }
  const stored = await storeNote(pass, { summary: report.handoff, facts }, MOST_FACTS);
  return ending.is === 'failed'
    ? { is: 'failed', note: stored, why: await storeText(pass, ending.why) }
    : { is: 'more', note: stored };
});

const latestLines = (pass: Pass, lines: string[]) =>
  [...new Set(lines.map((line) => sanitize(pass, line)))].slice(-MOST_FACTS);

/** The rules that the owner approved stay, unless the report says that one is lifted. So do those of a revised plan. */
async function takenFrom(pass: Pass, { approvedCharter }: DiscoveryInput, draft: Charter, plan: Plan) {
  const before = approvedCharter ? await getText(pass.repo, approvedCharter) : null;
  const approved = before?.groundRules ?? [];
  const lifted = approved.filter((rule) => plan.liftedRules?.includes(rule));
  const all = new Set([...approved, ...(plan.groundRules ?? draft.groundRules)]);
  return {
    groundRules: [...all].filter((rule) => !lifted.includes(rule)),
    report: paragraphs(...lifted.map((rule) => `This plan lifts the ground rule: ${rule}`), plan.report),
    noticed: latestLines(pass, [...(before?.noticed ?? []), ...(plan.noticed ?? draft.noticed ?? [])]),
    // What is stored elsewhere, or has taken effect, is no part of a revision.
    plan: { ...plan, items: undefined, labels: undefined, facts: undefined, wrongFacts: undefined },
  };
}

async function readBacklog({ repo }: Pass, { backlog }: DiscoveryInput, drafts: ItemSpec[]) {
  if (!backlog) return backlog;
  const { given, questions } = backlog;
  const read = await readerOf(repo, [given, ...questions]);
  return { given: read(given), drafts, questions: questions.map(read) };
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
