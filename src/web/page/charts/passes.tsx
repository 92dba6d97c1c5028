// Charts of finished passes: when each ran, what it cost, and how much context it used.
import type { PassRecord } from '../../../loop/schema/loop.ts';
import { costOf, pricedUsd, totalCost } from '../../../loop/state/usage.ts';
import {
  amount,
  clockTime,
  costInDollars,
  dollars,
  dotted,
  duration,
  passCount,
} from '../../../views/format.ts';
import { outcomeText } from '../../../views/labels.ts';
import { linkTo } from '../client/route.ts';
import { Card, Empty, Tag } from '../components/display.tsx';
import { arrowKeyNavigation } from './arrow-keys.ts';

type Props = { loop: string; passes: PassRecord[] };

const LANE_PX = 22;
const TONES = {
  working: 'work',
  aside: 'other roles',
  parked: 'asked, conflicted or cut short',
  failed: 'failed or refused',
};

function toneOf({ role, outcome, failure }: PassRecord): keyof typeof TONES {
  if (failure) return failure === 'conflict' ? 'parked' : 'failed';
  if (['failed', 'changes', 'broken'].includes(outcome)) return 'failed';
  if (['ask', 'setback', 'interrupted'].includes(outcome)) return 'parked';
  return role === 'work' ? 'working' : 'aside';
}

function linkOf(loop: string, record: PassRecord, index: number, figure: string) {
  const { pass, role, item } = record;
  const title = dotted(`Pass ${pass}`, item ? `${role} on ${item}` : role, outcomeText(record), figure);
  const href = linkTo(loop, 'pass', pass);
  return { href, title, 'aria-label': title, tabIndex: index === 0 ? 0 : -1, 'data-tone': toneOf(record) };
}

/** Each pass takes the first free lane. A long wait is drawn as long as the median pass, or it would fill the chart. */
function lanesOf(passes: PassRecord[]) {
  const longestGap = passes.map(({ ms }) => ms).sort((a, b) => a - b)[passes.length >> 1] ?? 0;
  const ends: number[] = [];
  const cuts: { at: number; ms: number }[] = [];
  const inOrder = passes.toSorted((a, b) => a.startedAt - b.startedAt);
  let skipped = inOrder[0]?.startedAt ?? 0;
  const bars = inOrder.map((record) => {
    const busyUntil = Math.max(0, ...ends);
    const gap = record.startedAt - skipped - busyUntil;
    if (gap > 2 * longestGap) {
      skipped += gap - longestGap;
      cuts.push({ at: busyUntil + longestGap / 2, ms: gap });
    }
    const start = record.startedAt - skipped;
    const free = ends.findIndex((end) => end <= start);
    const lane = free < 0 ? ends.length : free;
    ends[lane] = start + record.ms;
    return { record, lane, start };
  });
  return { bars, cuts, lanes: ends.length, span: Math.max(1, ...ends) };
}

const dayAndTime = (time: number) => `${new Date(time).toDateString().slice(4, 10)}, ${clockTime(time)}`;

export function Timeline({ loop, passes }: Props) {
  if (passes.length === 0) return null;
  const { bars, cuts, lanes, span } = lanesOf(passes);
  const share = (ms: number) => `${(100 * ms) / span}%`;
  const used = new Set<string>(passes.map(toneOf));
  const tones = Object.entries(TONES).filter(([tone]) => used.has(tone));
  const about = dotted(`last ${passCount(passes.length)}`, cuts.length > 0 && 'dashes mark shortened waits');
  const legend = tones.map(([tone, name]) => (
    <Tag key={tone} tone={tone}>
      {name}
    </Tag>
  ));
  return (
    <Card title="Timeline" aside={legend}>
      <div class="timeline" style={{ height: `${lanes * LANE_PX}px` }} {...arrowKeyNavigation}>
        {cuts.map(({ at, ms }) => (
          <i key={at} title={`${duration(ms)} with no pass`} style={{ left: share(at) }} />
        ))}
        {bars.map(({ record, lane, start }, index) => (
          <a
            key={index}
            {...linkOf(loop, record, index, `${clockTime(record.startedAt)} for ${duration(record.ms)}`)}
            style={{ left: share(start), width: share(record.ms), top: `${lane * LANE_PX}px` }}
          >
            <span>
              {toneOf(record) === 'failed' && '✕ '}
              {dotted(record.item, record.role !== 'work' && record.role)}
            </span>
          </a>
        ))}
      </div>
      <p class="caption note spread axis">
        <span>{dayAndTime(Math.min(...passes.map(({ startedAt }) => startedAt)))}</span>
        <span>{about}</span>
        <span>{dayAndTime(Math.max(...passes.map(({ startedAt, ms }) => startedAt + ms)))}</span>
      </p>
    </Card>
  );
}

type Measure = {
  title: string;
  of: (pass: PassRecord) => number;
  text: (value: number) => string;
  /** Where a bar's height does not say it all. */
  label?: (pass: PassRecord) => string;
};

function Plot(props: Props & Measure & { aside: string; absent: string }) {
  const { loop, passes, title, of, text, aside, absent, label = (pass) => text(of(pass)) } = props;
  const highest = Math.max(...passes.map(of));
  return (
    <Card title={title} aside={highest > 0 && aside}>
      {highest === 0 ? (
        <Empty>{absent}</Empty>
      ) : (
        <div class="plot">
          <p class="scale note">
            <span>{text(highest)}</span>
            <span>0</span>
          </p>
          <div class="bars" {...arrowKeyNavigation}>
            {passes.map((record, index) => (
              <a key={index} {...linkOf(loop, record, index, label(record))}>
                <span style={{ height: `${(100 * of(record)) / highest}%` }} />
              </a>
            ))}
          </div>
        </div>
      )}
    </Card>
  );
}

export function Plots({ trend, ...props }: Props & { trend: string | null }) {
  const { passes } = props;
  if (!passes.some((pass) => pass.contextTokens > 0 || pricedUsd(pass))) return null;
  const total = totalCost(...passes);
  const mean = costOf((pricedUsd(total) ?? 0) / passes.length, total.usd !== null);
  return (
    <div class="pair">
      <Plot
        {...props}
        title="Cost per pass"
        of={(pass) => pricedUsd(pass) ?? 0}
        label={(pass) => costInDollars(pass) ?? 'price unknown'}
        text={dollars}
        aside={`${costInDollars(mean)} on average`}
        absent="The model's price is unknown or zero."
      />
      <Plot
        {...props}
        title="Context per pass"
        of={({ contextTokens }) => contextTokens}
        text={amount}
        aside={dotted('tokens', trend)}
        absent="The agent does not report its context size."
      />
    </div>
  );
}
