// A minimal pass in an empty folder. It checks that the program starts in the sandbox, is logged in, and reaches our
// tools.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Grants, Settings } from '../../loop/schema/settings.ts';
import type { Setback } from '../../loop/state/usage.ts';
import { disposableTemp } from '../../sandbox/files/temp.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { openShell } from '../../sandbox/shell.ts';
import { openJournal } from '../journal/journal.ts';
import type { AgentPass, AgentSetup, Ending } from '../pass/agent.ts';
import { reportTool } from '../pass/report-tool.ts';
import { billingOf } from './programs/launch.ts';
import { profileOf } from './programs/profiles.ts';

export type ProbeSandbox = {
  settings: Pick<Settings, 'sandbox' | 'timeouts'>;
  grants: Grants;
  checkout: string | null;
};

const TIMEOUT_MS = 300_000;

const ready = reportTool('ready', 'Say that you are ready.', z.object({}), () => ({ report: null }));

function setbackOf(ending: Ending<null>): Setback | null {
  if (ending.is === 'failed') return { is: 'owner', detail: `${ending.why}\n${ending.said}`.trim() };
  return ending.is === 'setback' ? ending.setback : null;
}

export async function probeProgram(
  setup: AgentSetup,
  signal: AbortSignal,
  sandbox: ProbeSandbox,
  run: (pass: AgentPass<null>) => Promise<Ending<null>>,
) {
  const { settings, grants, checkout } = sandbox;
  const { environment } = setup;
  await using root = await disposableTemp();
  const workspace = join(root.path, 'workspace');
  await mkdir(workspace);
  const place = { workspace, cache: join(root.path, 'cache'), checkout: checkout ?? workspace };
  await using shell = await openShell({ ...place, environment, sandbox: settings.sandbox, grants });
  const redact = redactor(environment);
  const journal = await openJournal(join(root.path, 'journal'), 'probe', 1, redact);
  const ending = await run({
    ...{ setup, redact, workspace, shell, journal, signal, item: null, gates: {}, exclusive: [] },
    role: 'ask',
    access: 'none',
    instructions: 'This is a test of the connection.',
    brief: 'Call ready.',
    reportTools: [ready],
    receiveFile: ready.receive,
    checkpoint: async () => '',
    meter: { exhausted: () => null, charge: async () => {} },
    timeouts: { pass: TIMEOUT_MS, idle: settings.timeouts.idle ?? TIMEOUT_MS, gate: TIMEOUT_MS },
  });
  const profile = profileOf(setup.settings);
  return {
    usage: journal.runUsage(),
    setback: setbackOf(ending),
    model: [profile?.name, setup.settings.model].filter(Boolean).join(' with '),
    price: null,
    billing: profile && billingOf(profile, setup),
  };
}
