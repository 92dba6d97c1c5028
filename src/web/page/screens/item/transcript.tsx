import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Status } from '../../../../loop/status/status.ts';
import { amount, clockTime, costInDollars, dotted, duration } from '../../../../views/format.ts';
import { outcomeText } from '../../../../views/labels.ts';
import type { Output } from '../../../calls.ts';
import { useLive } from '../../client/api.ts';
import { Collapsible, Empty, Loaded, Paged } from '../../components/display.tsx';

type Lines = Output<'transcript'>;

const STEP = 300;
/** How far from its end a transcript may be scrolled, and still be followed. */
const SLACK_PX = 24;

const message = ({ at, who, text }: Lines[number], index: number) => (
  <li key={index} data-who={who}>
    <span class="note">
      <b>{who}</b> <time>{clockTime(at)}</time>
    </span>
    <Collapsible text={text} lines={who === 'engine' ? 2 : 14} />
  </li>
);

/** Keeps the newest message in view, unless the owner has scrolled back to read. */
function Following({ lines }: { lines: Lines }) {
  const frame = useRef<HTMLOListElement>(null);
  const [follows, setFollows] = useState(true);
  const [first, setFirst] = useState(Math.max(0, lines.length - STEP));
  useLayoutEffect(() => {
    if (follows) frame.current?.scrollTo(0, frame.current.scrollHeight);
  }, [lines, follows]);
  function onScroll({
    currentTarget: { scrollHeight, scrollTop, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }) {
    setFollows(scrollHeight - scrollTop - clientHeight < SLACK_PX);
  }
  return (
    <div class="following">
      <ol class="transcript" ref={frame} onScroll={onScroll}>
        {first > 0 && (
          <button type="button" class="more" onClick={() => setFirst(Math.max(0, first - STEP))}>
            Show earlier messages
          </button>
        )}
        {lines.slice(first).map((line, index) => message(line, first + index))}
      </ol>
      {!follows && (
        <button type="button" onClick={() => setFollows(true)}>
          Go to the end
        </button>
      )}
    </div>
  );
}

/** While it runs, a pass is read again each second. */
export function Transcript({ status, pass }: { status: Status; pass: number }) {
  const { id: loop, passes, passLog } = status;
  const running = passes.find(({ folder }) => Number.parseInt(folder, 10) === pass);
  // It stays where the owner was reading when the pass ends.
  const wasRunning = useRef(false);
  wasRunning.current ||= running !== undefined;
  const record = passLog.findLast((other) => other.pass === pass);
  const live = useLive('transcript', { loop, pass }, running ? undefined : 'ended');
  const { role, item } = running ?? record ?? {};
  const measures = record && [
    outcomeText(record),
    duration(record.ms),
    record.contextTokens > 0 && `${amount(record.contextTokens)} context`,
    record.usd !== 0 && costInDollars(record),
  ];
  const who = role ? `${role}${item ? ` on ${item}` : ''}` : null;
  function show(lines: Lines) {
    if (lines.length === 0) return <Empty>There are no messages yet.</Empty>;
    if (wasRunning.current) return <Following lines={lines} />;
    return (
      <Paged of={lines} step={STEP} list="transcript">
        {message}
      </Paged>
    );
  }
  return (
    <>
      <p class="faint">{dotted(who, ...(running ? ['under way'] : (measures ?? [])))}</p>
      <Loaded live={live}>{show}</Loaded>
    </>
  );
}
