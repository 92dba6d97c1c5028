import { UserError } from '../errors.ts';

const WORKSPACE = /\/loops\/[^/]+-[0-9a-f]{8}\/workspaces\//;

/**
 * An agent program starts the MCP servers that its user has registered, in a pass too, and there it must not answer its
 * own questions. The sandbox hides the home; this holds with `sandbox: none`. The folder is looked at as well as the
 * variable, since some programs give their servers only a few variables.
 */
export function assertRunByOwner(command: string): void {
  if (process.env.HANDOFF_SLOT === undefined && !WORKSPACE.test(process.cwd())) return;
  throw new UserError(
    `"handoff ${command}" speaks for the owner, so it does not run inside a pass or a gate.`,
  );
}
