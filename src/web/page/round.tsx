// The sign-off round: all that the owner agrees to by starting the loop.
import type { VNode } from 'preact';
import type { ItemSpec } from '../../loop/plan.ts';
import type { Round, Status } from '../../loop/status.ts';
import type { GateBaseline } from '../../loop/texts.ts';
import { counted, dotted, shortId } from '../../views/figures.ts';
import { allowances, limitRows, modelText, runText } from '../../views/round-words.ts';
import { UNCONFINED } from '../../views/standing.ts';
import { Card, Facts, Folded, Some, Tag } from './parts.tsx';

function Planned({ item }: { item: ItemSpec }) {
  const { id, title, kind, size, after, details, check, gates = {} } = item;
  const allowed = allowances(item);
  return (
    <li>
      <span class="id">{id}</span>
      <div>
        <p class="titled">
          {title}
          <small class="faint">{dotted(kind, size, after.length > 0 && `after ${after.join(', ')}`)}</small>
        </p>
        {details && (
          <details>
            <summary>Details</summary>
            <p class="prose">{details}</p>
          </details>
        )}
        {check && <pre>check: {check}</pre>}
        {Object.entries(gates).map(([name, command]) => (
          <pre key={name}>
            gate {name} becomes: {command}
          </pre>
        ))}
        {allowed.length > 0 && (
          <p data-tone="waiting" class="toned">
            Has leave for: {allowed.join('; ')}
          </p>
        )}
      </div>
    </li>
  );
}

type Run = Pick<GateBaseline, 'green' | 'ms' | 'output'> & Partial<Pick<GateBaseline, 'tests'>>;

function Tried({ command, run }: { command: string; run: Run | undefined | null }) {
  const { tests, green, output } = run ?? {};
  return (
    <>
      <pre>{command}</pre>
      {run && <Tag tone={green ? 'done' : 'failed'}>{green ? 'green' : 'red'}</Tag>}{' '}
      <span class="faint">{run ? runText(run) : 'not run'}</span>
      {run && !green && <Folded text={tests?.red.join('\n') || (output ?? '')} />}
    </>
  );
}

function Terms({ status, round }: { status: Status; round: Round }) {
  const { checks, conversational, sandbox } = status;
  const { baseline, model } = round;
  const gates = Object.entries(checks.gates).map(([name, command]): [string, VNode] => [
    `Gate ${name}`,
    <Tried key={name} command={command} run={baseline.gates.find((gate) => gate.name === name)} />,
  ]);
  return (
    <>
      <h3>Commands that will run, as tried on {shortId(baseline.commit)}</h3>
      <Facts
        rows={[
          ['Set-up', checks.setup && <Tried command={checks.setup} run={baseline.setup} />],
          ...gates,
          ['Gates', gates.length === 0 && "There is none: only each item's own check will run."],
          conversational ? ['Model', modelText(round)] : ['Agent', model],
          [
            'Sandbox',
            sandbox === 'none' ? (
              <span class="toned" data-tone="waiting">
                {UNCONFINED}
              </span>
            ) : (
              'Agents and gates run confined.'
            ),
          ],
        ]}
      />
      <h3>Limits and estimate</h3>
      <Facts rows={limitRows(status, round)} />
    </>
  );
}

export function RoundView({ status }: { status: Status }) {
  const { round, name, goal } = status;
  if (!round) return null;
  return (
    <Card title={`Sign-off round of ${name}`} aside="No code changes until you have answered">
      <div class="body">
        <Facts
          rows={[
            ['Goal', goal],
            ['Report', round.report],
            ['Ground rules', round.groundRules.join('\n')],
          ]}
        />
        <h3>Plan: {counted(round.plan.length, 'item')}</h3>
        <Some of={round.plan} step={100}>
          {(items) => (
            <ol class="entries">
              {items.map((item) => (
                <Planned key={item.id} item={item} />
              ))}
            </ol>
          )}
        </Some>
        <Terms status={status} round={round} />
      </div>
    </Card>
  );
}
