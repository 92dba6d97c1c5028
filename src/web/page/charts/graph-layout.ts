// Places each item to the right of its dependencies, and as level with them as space allows.
type GraphNode = { id: string; after: string[] };
export type Cell = { x: number; y: number };

/** `between` is the space for edges between two layers. A layer of over `rows` items wraps into more columns. */
export type Grid = { width: number; height: number; gap: number; between: number; rows: number };

function layersOf(nodes: GraphNode[]): GraphNode[][] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const depths = new Map<string, number>();
  function depthOf(id: string): number {
    const node = byId.get(id);
    if (!node) return -1;
    const depth = depths.get(id) ?? 1 + Math.max(-1, ...node.after.map(depthOf));
    depths.set(id, depth);
    return depth;
  }
  const deepest = Math.max(-1, ...nodes.map(({ id }) => depthOf(id)));
  const layers = Array.from({ length: deepest + 1 }, (): GraphNode[] => []);
  for (const node of nodes) layers[depthOf(node.id)]?.push(node);
  return layers;
}

/** Cards grow and shrink, within reason, so that every layer fits in `maxWidth`. */
export function fitted(nodes: GraphNode[], grid: Grid, maxWidth: number): Grid {
  const share = Math.floor((maxWidth + grid.between) / layersOf(nodes).length) - grid.between;
  return { ...grid, width: Math.max(0.8 * grid.width, Math.min(1.3 * grid.width, share)) };
}

/** Items with no edges go in rows below the graph, up to `maxWidth` wide. */
export function layOut(nodes: GraphNode[], grid: Grid, maxWidth: number) {
  const needed = new Set(nodes.flatMap(({ after }) => after));
  const isConnected = ({ id, after }: GraphNode) => after.length > 0 || needed.has(id);
  const [across, down] = [grid.width + grid.gap, grid.height + grid.gap];
  const cells = new Map<string, Cell>();
  let [left, bottom] = [0, 0];

  for (const layer of layersOf(nodes.filter(isConnected))) {
    const level = ({ after }: GraphNode) =>
      after.reduce((sum, id) => sum + (cells.get(id)?.y ?? 0), 0) / Math.max(1, after.length) / down;
    const preferred = layer.map((node) => ({ node, row: level(node) })).sort((a, b) => a.row - b.row);
    const lowest = Math.max(0, Math.min(grid.rows, bottom / down) - layer.length);
    let slot = -1;
    for (const [index, { node, row }] of preferred.entries()) {
      slot = Math.max(slot + 1, Math.min(Math.floor(row), lowest + index));
      const y = (slot % grid.rows) * down;
      cells.set(node.id, { x: left + Math.floor(slot / grid.rows) * across, y });
      bottom = Math.max(bottom, y + down);
    }
    left += Math.floor(slot / grid.rows) * across + grid.width + grid.between;
  }

  const stride = left > 0 && grid.rows === Number.POSITIVE_INFINITY ? grid.width + grid.between : across;
  const perRow = Math.max(1, Math.floor((maxWidth - grid.width) / stride) + 1);
  for (const [index, { id }] of nodes.filter((node) => !isConnected(node)).entries())
    cells.set(id, { x: (index % perRow) * stride, y: bottom + Math.floor(index / perRow) * down });

  const all = [...cells.values()];
  const width = Math.max(...all.map(({ x }) => x)) + grid.width;
  return { cells, width, height: Math.max(...all.map(({ y }) => y)) + grid.height };
}

/** An edge that skips layers runs between two rows, so that it never seems to end at an item on its way. */
export function edgePath(from: Cell, to: Cell, { width, height, gap, between }: Grid): string {
  const [x1, y1, x2, y2] = [from.x + width, from.y + height / 2, to.x, to.y + height / 2];
  const bend = (x: number, fromY: number, toY: number) =>
    `C${x + between / 2} ${fromY} ${x + between / 2} ${toY} ${x + between} ${toY}`;
  if (x2 - x1 <= between) return `M${x1} ${y1}${bend(x1, y1, y2)}`;
  const lane = y2 < y1 ? from.y - gap / 2 : from.y + height + gap / 2;
  return `M${x1} ${y1}${bend(x1, y1, lane)}H${x2 - between}${bend(x2 - between, lane, y2)}`;
}
