// The sign-off round: all that the owner agrees to by starting the loop.

import type { VNode } from 'preact';
import type { SignoffRound, Status } from '../../../loop/status/status.ts';
import { counted } from '../../../text.ts';
import { shortId } from '../../../views/format.ts';
import type { BaselineRun } from '../../../views/round.ts';
import {
  canaryText,
  fullGateRows,
  limitRows,
  modelText,
  noGateText,
  plannedItemText,
  runText,
} from '../../../views/round.ts';
import { SANDBOX_LABELS } from '../../../views/status.ts';
import { Card, Collapsible, Entry, Facts, Paged, Tag, Toned } from '../components/display.tsx';

function PlanEntry({ item }: { item: SignoffRound['plan'][number] }) {
  const { summary, commands, warnings } = plannedItemText(item);
  return (
    <Entry id={item.id} title={item.title} aside={summary}>
      {item.details && (
        <details>
          <summary>Details</summary>
          <p class="prose">{item.details}</p>
        </details>
      )}
      {commands.map((command) => (
        <pre key={command}>{command}</pre>
      ))}
      {warnings.length > 0 && <Toned tone="waiting">{warnings.join('\n')}</Toned>}
    </Entry>
  );
}

function CommandResult({ command, run }: { command: string; run: BaselineRun | undefined | null }) {
  const { tests, green, output } = run ?? {};
  return (
    <>
      <pre>{command}</pre>
      {run && <Tag tone={green ? 'done' : 'failed'}>{green ? 'green' : 'red'}</Tag>}{' '}
      <span class="faint">{run ? runText(run) : 'not run'}</span>
      {run && !green && <Collapsible text={tests?.red.join('\n') || (output ?? '')} />}
    </>
  );
}

export function RoundView({ status }: { status: Status }) {
  const { round, name, goal, checks, conversational, sandbox } = status;
  if (!round) return null;
  const { baseline, model } = round;
  const gates = Object.entries(checks.gates).map(([gate, command]): [string, VNode] => [
    `Gate ${gate}`,
    <CommandResult key={gate} command={command} run={baseline.gates.find(({ name }) => name === gate)} />,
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
    <CommandResult key={run.command} command={run.command} run={run} />,
  ]);
  const warning = <Toned tone="waiting">{SANDBOX_LABELS.none}</Toned>;
  return (
    <Card title={`Sign-off round of ${name}`} aside="No code changes until you have answered">
      <div class="stack body">
        <Facts
          rows={[
            ['Goal', goal],
            ['Report', round.report],
            ['Ground rules', round.groundRules.join('\n')],
          ]}
        />
        <h3>Plan: {counted(round.plan.length, 'item')}</h3>
        <Paged of={round.plan} step={100} list="entries">
          {(item) => <PlanEntry key={item.id} item={item} />}
        </Paged>
        <h3>Commands that will run, as tried on {shortId(baseline.commit)}</h3>
        <Facts
          rows={[
            ['Set-up', checks.setup && <CommandResult command={checks.setup} run={baseline.setup} />],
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
