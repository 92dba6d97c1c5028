import { UserError } from '../errors.ts';

const WORKSPACE = /\/loops\/[^/]+-[0-9a-f]{8}\/workspaces\//;

export const isInsideLoop = (): boolean =>
  process.env.HANDOFF_SLOT !== undefined || WORKSPACE.test(process.cwd());

/**
 * Agent programs start their user's MCP servers during a pass too, which would let an agent answer its own questions.
 * The sandbox prevents that by hiding the home; this check covers `sandbox: none`. It also tests the working folder,
 * because some programs pass their servers only a few variables.
 */
export function assertRunByOwner(command: string): void {
  if (!isInsideLoop()) return;
  throw new UserError(`"handoff ${command}" acts as the owner, so it cannot run inside a pass or a gate.`);
}
