// `handoff check --hook`: the Stop hook of Claude Code and of Codex, which have the same contract.

import { join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { parseJson } from '../../format.ts';
import { readDerived, writeJson } from '../../home/files.ts';
import { loopPaths } from '../../home/paths.ts';
import { findCheckout } from '../../repo/checkout/checkout.ts';
import { readSource } from '../input/read-text.ts';
import { isInsideLoop } from '../owner-only.ts';
import { type CheckOptions, type CheckResult, checkBranch } from './check.ts';
import { openFindings } from './findings.ts';
import { checkIdOf } from './folder.ts';

const MOST_IN_A_ROW = 3;

/** `stop_hook_active`: the agent is stopping again, after a hook sent it back. */
const HookInput = z.object({
  session_id: z.string().default(''),
  cwd: z.string().optional(),
  stop_hook_active: z.boolean().default(false),
});

/** `permissions`: those that the agent has heard of. Only the owner can give them. */
type SentBack = { session: string; tree: string; times: number; permissions: string[] };

/** Null if the agent may stop without a word. It is sent back once for the same files, and three times in a row at most. */
export async function checkAtStop(
  options: CheckOptions,
): Promise<{ result: CheckResult; sendsBack: boolean } | null> {
  const text = process.stdin.isTTY ? '' : (await readSource("the hook's input", process.stdin, 16)).text;
  const input = HookInput.safeParse(parseJson(text)).data;
  if (!input)
    throw new UserError("--hook reads a Stop hook's JSON from standard input. By hand, use --working.");
  const { session_id: session, cwd = options.cwd } = input;
  // A loop verifies its own agents' work, and a hook for every project also runs outside repositories.
  const checkout = isInsideLoop() ? null : await findCheckout(cwd);
  if (!checkout?.commit) return null;
  const result = await checkBranch({ ...options, cwd, working: true, committedOnly: true });
  if (result.passed) return null;

  const file = join(loopPaths(checkIdOf(checkout.root)).root, 'sent-back.json');
  const earlier = (await readDerived<SentBack[]>(file)) ?? [];
  const last = earlier.find((one) => one.session === session);
  const times = input.stop_hook_active ? (last?.times ?? 0) : 0;
  const open = openFindings(result.changes);
  const permissions = open.flatMap(({ is, path, message }) =>
    is === 'permission' ? `${path}: ${message}` : [],
  );
  const hasNews =
    permissions.length < open.length || permissions.some((one) => !last?.permissions.includes(one));
  const sendsBack = hasNews && last?.tree !== result.head.tree && times < MOST_IN_A_ROW;
  const now = { session, tree: result.head.tree, times: times + Number(sendsBack), permissions };
  await writeJson(file, [now, ...earlier.filter((one) => one !== last)].slice(0, 20));
  return { result, sendsBack };
}
