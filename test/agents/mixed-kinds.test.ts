// A reviewer or a fallback may be another kind of agent than the loop's own.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { openJournal } from '../../src/agents/journal/journal.ts';
import { reportTool } from '../../src/agents/pass/report-tool.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { runReadOnly } from '../../src/passes/conversation.ts';
import { temporaryFolder } from '../harness/git.ts';
import { CALCULATOR, makeProject } from '../verify/project.ts';

const review = reportTool('review', 'Give your verdict.', z.object({ approve: z.boolean() }), (report) => ({
  report,
}));
/** It needs what set-up installs, and to be told where its report goes. */
const program = {
  kind: 'command',
  command: `grep -q HANDOFF_REPORT && test -f installed && echo '{"approve":true}' > "$HANDOFF_REPORT"`,
};

test.each(['reviewer', 'fallback'])(
  'a program as the %s gets set-up, and instructions for its kind',
  async (place) => {
    const down = createServer((_, response) => response.writeHead(503).end()).listen(0, '127.0.0.1');
    await once(down, 'listening');
    onTestFinished(() => void down.close());
    const agent = { kind: 'builtin', model: 'down', baseUrl: `http://127.0.0.1:${down.address().port}` };
    const settings =
      place === 'reviewer'
        ? { agent, reviewer: program }
        : { agent: { ...agent, fallbackModels: [program] } };
    const { context, repo, base, checks } = await makeProject(CALCULATOR, {
      setup: 'touch installed',
      settings,
    });
    const input = {
      loop: repo.loopId,
      tip: base,
      checks,
      timeouts: { pass: 60_000, idle: 60_000, gate: 60_000 },
      budget: { usd: 1, tokens: 1e6 },
      spent: NO_USAGE,
      deadline: Number.POSITIVE_INFINITY,
    };
    const journal = await openJournal(temporaryFolder(), 'run', 1, String);
    const pass = { ...context, input, role: 'review', item: 'A', journal };
    const ending = await runReadOnly(pass, {
      role: 'review',
      access: 'read',
      brief: 'Review it.',
      reportTools: [review],
    });
    expect(ending).toEqual({ is: 'reported', report: { approve: true } });
  },
);
