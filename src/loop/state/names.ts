/** The name in a loop's id. Undefined for text that is no id, and so may not name a folder or a ref. */
export const nameIn = (loopId: string): string | undefined => /^(\w[\w.-]*)-[0-9a-f]{8}$/.exec(loopId)?.[1];

export const branchOf = (name: string): string => `handoff/${name}`;

export const docsBranchOf = (name: string): string => `handoff-docs/${name}`;

export function passFolder(pass: number, role: string, item: string | null): string {
  return [String(pass).padStart(6, '0'), role, ...(item === null ? [] : [item])].join('-');
}

// Where a loop's tasks go on a pool. Any worker may run its workflow; only those that serve its repository poll for
// its activities. Passes have a queue of their own, so that a worker takes no more of them than it has room for.

export const POOL_QUEUE = 'handoff-pool';

export const stepQueue = (remote: string): string => `handoff-steps:${remote}`;
export const passQueue = (remote: string): string => `handoff-passes:${remote}`;
