// The sign-off round: all that the owner agrees to by starting the loop.

import type { VNode } from 'preact';
import type { ItemChange } from '../../../../loop/status/revision.ts';
import type { SignoffRound, Status } from '../../../../loop/status/status.ts';
import { counted, shortId } from '../../../../text.ts';
import { dotted } from '../../../../views/format.ts';
import type { BaselineRun } from '../../../../views/round/words.ts';
import {
  canaryText,
  expectedRedText,
  fullGateRows,
  limitRows,
  modelText,
  noGateText,
  plannedItemText,
  resultOf,
  runText,
} from '../../../../views/round/words.ts';
import { SANDBOX_LABELS } from '../../../../views/status.ts';
import type { Output } from '../../../calls.ts';
import { Card, Collapsible, Entry, Facts, Paged, Tag, Toned } from '../../components/display.tsx';
import { Markdown } from '../../components/markdown.tsx';
import { Questions } from './questions.tsx';
import { EarlierAnswers, MarkedTitle, PlanChanges, Revising } from './revision.tsx';

/** Details are shown whole and as they were written: they are what the workers obey. */
function PlanEntry({ item, change }: { item: SignoffRound['plan'][number]; change?: ItemChange }) {
  const { summary, details, commands, warnings } = plannedItemText(item);
  return (
    <Entry id={item.id} title={<MarkedTitle title={item.title} is={change?.is} />} aside={summary}>
      {details && <p class="prose">{details}</p>}
      {commands.map((command) => (
        <pre key={command} class="faint">
          {command}
        </pre>
      ))}
      {warnings.length > 0 && <Toned tone="waiting">{warnings.join('\n')}</Toned>}
    </Entry>
  );
}

const RESULT_TONES = { green: 'done', red: 'failed', 'red, as expected': 'open' };

function CommandResult({
  command,
  run,
  round,
}: {
  command: string;
  run?: BaselineRun | null;
  round: SignoffRound;
}) {
  const result = run && resultOf(run, round);
  return (
    <>
      <pre>{command}</pre>
      {result && <Tag tone={RESULT_TONES[result]}>{result}</Tag>}{' '}
      <span class="faint">{run ? runText(run) : 'not run'}</span>
      {run && !run.green && (
        <Collapsible text={run.tests?.red.join('\n') || run.output} lines={result === 'red' ? 14 : 2} />
      )}
    </>
  );
}

/** A revised plan opens with what changed. A revision that waits is shown by the questions that it waits for. */
export const RoundAndQuestions = ({
  loop: { id: loop, name, checkout, questions, status },
}: {
  loop: Output<'loop'>;
}) => (
  <>
    {status.round?.changes && <PlanChanges name={status.name} changes={status.round.changes} />}
    <Proposal status={status} />
    <Revising status={status} />
    <EarlierAnswers status={status} />
    <Questions {...{ loop, name, checkout, questions }} revising={Boolean(status.revising)} />
  </>
);

function Proposal({ status }: { status: Status }) {
  const { round, name, goal, checks, conversational, sandbox } = status;
  if (!round) return null;
  const { baseline, model } = round;
  const gates = Object.entries(checks.gates).map(([gate, command]): [string, VNode] => [
    `Gate ${gate}`,
    <CommandResult
      key={gate}
      round={round}
      command={command}
      run={baseline.gates.find(({ name }) => name === gate)}
    />,
  ]);
  for (const [gate, command, when] of fullGateRows(status))
    gates.push([
      `Gate ${gate}`,
      <p key={gate}>
        <code>{command}</code> <span class="faint">{when}</span>
      </p>,
    ]);
  const hooks = (round.commits?.hooks ?? []).map((run): [string, VNode] => [
    run.name,
    <CommandResult key={run.command} round={round} command={run.command} run={run} />,
  ]);
  const changes = new Map(round.changes?.items.map((change) => [change.id, change]));
  const expected = expectedRedText(round);
  const warning = <Toned tone="waiting">{SANDBOX_LABELS.none}</Toned>;
  return (
    <Card
      title={`Sign-off round of ${name}`}
      aside={dotted(round.changes && 'Revised', 'No code changes until you have answered')}
    >
      <div class="stack body">
        <Facts
          rows={[
            ['Goal', goal],
            ['Report', round.report && <Markdown text={round.report} />],
            [
              'Ground rules',
              round.groundRules.length > 0 && (
                <ul class="bullets">
                  {round.groundRules.map((rule) => (
                    <li key={rule}>{rule}</li>
                  ))}
                </ul>
              ),
            ],
          ]}
        />
        <h3>Plan: {counted(round.plan.length, 'item')}</h3>
        <Paged of={round.plan} step={100} list="entries">
          {(item) => <PlanEntry key={item.id} item={item} change={changes.get(item.id)} />}
        </Paged>
        <h3>Commands that will run, as tried on {shortId(baseline.commit)}</h3>
        {expected && <p>{expected}</p>}
        <Facts
          rows={[
            [
              'Set-up',
              checks.setup && <CommandResult round={round} command={checks.setup} run={baseline.setup} />,
            ],
            ...gates,
            ...hooks,
            ['Gates', noGateText(status)],
            [
              'Canary',
              baseline.canaries?.warning ? (
                <Toned tone="waiting">{canaryText(round)}</Toned>
              ) : (
                canaryText(round)
              ),
            ],
            conversational ? ['Model', modelText(round)] : ['Agent', model],
            ['Reviewer', round.reviewer && modelText(round.reviewer)],
            ['Sandbox', sandbox === 'none' ? warning : SANDBOX_LABELS[sandbox]],
          ]}
        />
        <h3>Limits and estimate</h3>
        <Facts rows={limitRows(status, round)} />
      </div>
    </Card>
  );
}
