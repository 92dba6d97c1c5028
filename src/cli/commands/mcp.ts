import { assertOwnersShell } from '../../client/owners-shell.ts';
import { serveTools } from '../../mcp/server.ts';

export default async function mcp() {
  assertOwnersShell('mcp');
  await serveTools();
}
