// The sign-off round: all that the owner agrees to by starting the loop.
import type { VNode } from 'preact';
import { amount, counted, dollars, dotted, duration, passCount, shortId } from '../../cli/views/figures.ts';
import { UNCONFINED } from '../../cli/views/standing.ts';
import type { Estimate } from '../../loop/estimate.ts';
import type { ItemSpec } from '../../loop/plan.ts';
import type { Round, Status } from '../../loop/status.ts';
import type { GateBaseline } from '../../loop/texts.ts';
import { leaveText } from '../../loop/wording.ts';
import { Card, Facts, Folded, Some, Tag } from './parts.tsx';

export const estimateText = ({ passes, hours, usd }: Estimate): string =>
  dotted(
    passCount(passes),
    duration(Math.max(1, Math.round(hours * 60)) * 60_000),
    usd !== null && dollars(usd),
  );

function Planned({ item }: { item: ItemSpec }) {
  const { id, title, kind, size, after, details, check, gates = {}, allow = {} } = item;
  const allowed = Object.entries(allow).flatMap(([rule, given]) =>
    given ? [given === true ? rule : `${rule} in ${given.join(', ')}`] : [],
  );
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

function Tried({
  command,
  run,
}: {
  command: string;
  run: (Partial<GateBaseline> & { ms: number }) | undefined | null;
}) {
  const { tests, green, output } = run ?? {};
  const counts = tests && [
    `${counted(tests.passed, 'test')} passed`,
    tests.red.length > 0 && `${tests.red.length} failed`,
    tests.skipped > 0 && `${tests.skipped} skipped`,
  ];
  return (
    <>
      <pre>{command}</pre>
      {run && <Tag tone={green ? 'done' : 'failed'}>{green ? 'green' : 'red'}</Tag>}{' '}
      <span class="faint">{run ? dotted(duration(run.ms), ...(counts ?? [])) : 'not run'}</span>
      {run && !green && <Folded text={tests?.red.join('\n') || (output ?? '')} />}
    </>
  );
}

function Terms({ status, round }: { status: Status; round: Round }) {
  const { checks, limits, usage, conversational, sandbox, signoffs } = status;
  const { budget, parallel, attempts, review, timeouts } = limits;
  const { baseline, model, price } = round;
  const priced = price ? `$${price.input} in, $${price.output} out, per million tokens` : 'price unknown';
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
          conversational ? ['Model', dotted(model, priced)] : ['Agent', model],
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
      <Facts
        rows={[
          [
            'Budget',
            dotted(
              usage.usd !== null && dollars(budget.usd),
              passCount(budget.passes),
              conversational && `${amount(budget.tokens)} tokens`,
              duration(budget.time),
            ),
          ],
          [
            'Items',
            dotted(
              `${parallel} at a time`,
              `${counted(attempts, 'attempt')} each`,
              review ? 'reviewed' : 'no review',
            ),
          ],
          ['Timeouts', dotted(...Object.entries(timeouts).map(([name, ms]) => `${name} ${duration(ms)}`))],
          ['Sign-offs', signoffs.map((leave) => `May ${leaveText(leave)}.`).join('\n')],
          ['Roughly', estimateText(round.estimate)],
        ]}
      />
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
