import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ItemStatus } from '../../../loop/status/status.ts';
import { counted } from '../../../text.ts';
import { dotted } from '../../../views/format.ts';
import { SHOWN_STATES, shownState, stateText } from '../../../views/labels.ts';
import { linkTo } from '../client/route.ts';
import { Card, Tag, type WithChildren } from '../components/display.tsx';
import { arrowKeyNavigation } from './arrow-keys.ts';
import { edgePath, fitted, type Grid, layOut } from './graph-layout.ts';

const MAX_CARDS = 60;
const CARDS: Grid = { width: 180, height: 46, gap: 10, between: 36, rows: Number.POSITIVE_INFINITY };
/** For large plans. Only the hovered item's edges are drawn, since all of them would hide the plan. */
const SQUARES: Grid = { width: 12, height: 12, gap: 3, between: 9, rows: 20 };

function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}

function Legend({ items }: { items: ItemStatus[] }) {
  return SHOWN_STATES.map((state) => {
    const count = items.filter((item) => shownState(item) === state).length;
    return count > 0 && <Tag key={state} tone={state}>{`${count} ${state}`}</Tag>;
  });
}

function caption(items: ItemStatus[], pointed: ItemStatus | undefined): string {
  if (!pointed)
    return `${counted(items.length, 'item')}, each to the right of its dependencies. Point at one to see its edges.`;
  const { id, title, after } = pointed;
  return dotted(`${id}: ${title}`, stateText(pointed), after.length > 0 && `after ${after.join(', ')}`);
}

export function Graph({ loop, items, children }: WithChildren<{ loop: string; items: ItemStatus[] }>) {
  const [frame, frameWidth] = useWidth();
  const [pointed, setPointed] = useState<string>();
  const asCards = items.length <= MAX_CARDS;
  const grid = asCards ? fitted(items, CARDS, frameWidth) : SQUARES;
  const { cells, width, height } = useMemo(() => layOut(items, grid, frameWidth), [items, frameWidth]);

  function node(item: ItemStatus, index: number) {
    const { id, title, attempts } = item;
    const { x = 0, y = 0 } = cells.get(id) ?? {};
    return (
      <a
        key={id}
        href={linkTo(loop, 'item', id)}
        tabIndex={index === 0 ? 0 : -1}
        aria-label={`${id}: ${title}, ${stateText(item)}`}
        title={`${id}: ${title}`}
        data-tone={shownState(item)}
        style={{ left: `${x}px`, top: `${y}px`, width: `${grid.width}px`, height: `${grid.height}px` }}
        onPointerEnter={() => setPointed(id)}
        onPointerLeave={() => setPointed(undefined)}
        onFocus={() => setPointed(id)}
        onBlur={() => setPointed(undefined)}
      >
        {asCards && (
          <>
            <small class="spread">
              <span class="id clip">{id}</span>{' '}
              {dotted(stateText(item), attempts > 0 && `${attempts} failed`)}
            </small>
            <span class="clip">{title}</span>
          </>
        )}
      </a>
    );
  }
  const nodes = useMemo(() => items.map(node), [items, cells]);

  const edges = items.flatMap(({ id, after }) => after.map((from) => ({ from, to: id })));
  function pathOf({ from, to }: { from: string; to: string }): string {
    const [start, end] = [cells.get(from), cells.get(to)];
    return start && end ? edgePath(start, end, grid) : '';
  }

  // Scroll a plan that is wider than its frame to the current work.
  useLayoutEffect(() => {
    const front =
      items.find(({ state }) => state === 'working') ?? items.find(({ state }) => state === 'parked');
    frame.current?.scrollTo((cells.get(front?.id ?? '')?.x ?? 0) - (frameWidth - grid.width) / 2, 0);
  }, [frameWidth]);

  const item = items.find(({ id }) => id === pointed);
  const itsEdges = item ? edges.filter(({ from, to }) => from === pointed || to === pointed) : [];
  const neighbours = itsEdges.flatMap(({ from, to }) => cells.get(from === pointed ? to : from) ?? []);
  const square = { width: grid.width, height: grid.height, rx: 3 };
  return (
    <Card title="Plan" aside={<Legend items={items} />}>
      <div class="canvas" ref={frame}>
        <div
          class={asCards ? 'graph cards' : 'graph squares'}
          style={{ width: `${width}px`, height: `${height}px` }}
          {...arrowKeyNavigation}
        >
          <svg width={width} height={height} aria-hidden="true">
            {asCards && <path d={edges.map(pathOf).join('')} />}
            <path class="pointed" d={itsEdges.map(pathOf).join('')} />
            {!asCards &&
              neighbours.map((cell, index) => <rect key={index} class="pointed" {...cell} {...square} />)}
          </svg>
          {frameWidth > 0 && nodes}
        </div>
      </div>
      {!asCards && <p class="caption note clip">{caption(items, item)}</p>}
      {children}
    </Card>
  );
}
