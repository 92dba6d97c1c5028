// A chart with many links is a single tab stop. Inside it, the arrow keys move to the nearest link in their direction.
const DIRECTIONS: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Distance across the key's direction counts this many times as much as distance along it. */
const SIDEWAYS_COST = 3;

function nearest(from: Element, links: HTMLAnchorElement[], [x, y]: [number, number]) {
  const here = from.getBoundingClientRect();
  const candidates = links.flatMap((link) => {
    const there = link.getBoundingClientRect();
    const [dx, dy] = [there.left - here.left, there.bottom - here.bottom];
    const ahead = dx * x + dy * y;
    return ahead > 0.5 ? [{ link, cost: ahead + SIDEWAYS_COST * Math.abs(dx * y + dy * x) }] : [];
  });
  return candidates.sort((a, b) => a.cost - b.cost)[0]?.link;
}

function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const { key, target, currentTarget, altKey, metaKey } = event;
  const direction = DIRECTIONS[key];
  if (altKey || metaKey || !(target instanceof Element) || !(direction || key === 'Home' || key === 'End'))
    return;
  event.preventDefault();
  const links = [...currentTarget.querySelectorAll('a')];
  (direction ? nearest(target, links, direction) : links.at(key === 'Home' ? 0 : -1))?.focus();
}

function onFocusIn({ target, currentTarget }: FocusEvent & { currentTarget: HTMLElement }): void {
  if (!(target instanceof HTMLAnchorElement)) return;
  for (const link of currentTarget.querySelectorAll<HTMLElement>('a[tabindex="0"]')) link.tabIndex = -1;
  target.tabIndex = 0;
}

/** Props for the chart's element. Give its first link a `tabIndex` of 0, and the others -1. */
export const arrowKeyNavigation = { onKeyDown, onFocusIn };
