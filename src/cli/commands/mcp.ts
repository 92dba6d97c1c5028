import { assertRunByOwner } from '../../client/owner-only.ts';
import { serveTools } from '../../mcp/server.ts';

export async function mcp() {
  assertRunByOwner('mcp');
  await serveTools();
}
