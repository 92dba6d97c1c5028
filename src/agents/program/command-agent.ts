// Runs any program as an agent. It gets the brief on standard input, and writes its report to a file.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { redactor } from '../../sandbox/output/secrets.ts';
import { succeeded } from '../../sandbox/shell.ts';
import type { AgentSetup, Assignment, Ending } from '../pass/agent.ts';
import { formatDuration, outOfTime } from '../pass/clock.ts';
import { readRegularFile } from '../pass/regular-file.ts';
import { firstPromptFor, monitorProgram, type ProgramMonitor, programGrants } from './monitor.ts';

const AT_ONCE_MS = 5000;
const MAX_REPORT_BYTES = 8 * 2 ** 20;
/** In effect no timeout. The pass's clock enforces the limit instead, because it ignores time that the machine slept. */
const NO_TIMEOUT_MS = 21 * 86_400_000;

export async function runCommandAgent<Report>(
  setup: AgentSetup,
  assignment: Assignment<Report>,
): Promise<Ending<Report>> {
  const { journal, shell, timeouts } = assignment;
  const redact = redactor(setup.environment);

  async function receive(file: string | null, said: string): Promise<Ending<Report>> {
    let json: unknown;
    try {
      json = file === null ? undefined : JSON.parse(redact(file));
    } catch (error) {
      return { is: 'failed', why: `HANDOFF_REPORT is not valid JSON (${error}).`, said };
    }
    const toolResponse = await assignment.receiveFile(json, said);
    return 'report' in toolResponse
      ? { is: 'reported', ...toolResponse }
      : { is: 'failed', why: toolResponse.reply, said };
  }

  const reported = journal.entries.findLast((entry) => entry.is === 'report');
  const earlier = reported && (await receive(reported.file, reported.said));
  if (earlier?.is === 'reported') return earlier;

  const reportPath = join(shell.temp, `report-${randomUUID()}.json`);
  const { ran, said } = await runProgram(setup, assignment, reportPath);

  const file = await readReport(reportPath);
  if (file instanceof Error) {
    return { is: 'failed', why: `HANDOFF_REPORT could not be read: ${file.message}.`, said };
  }
  if (file !== null || (ran && succeeded(ran))) {
    await journal.append({ is: 'report', file, said, commit: await assignment.checkpoint() });
    return receive(file, said);
  }
  if (!ran || ran.end === 'timeout') return { is: 'failed', why: outOfTime(timeouts.pass), said };
  if (ran.end === 'idle') {
    return {
      is: 'failed',
      why: `The agent did nothing for ${formatDuration(timeouts.idle)}, and was ended.`,
      said,
    };
  }
  const output = [said, ...ran.refusals].join('\n').trim();
  if (ran.exitCode === 126 || ran.exitCode === 127) {
    const detail = `agent.command (${setup.settings.command}) could not start: exit code ${ran.exitCode}.\n${output}`;
    return { is: 'setback', setback: { is: 'owner', detail: redact(detail) } };
  }
  const how = ran.exitCode === null ? 'was killed' : `exited with code ${ran.exitCode}`;
  const why = `The agent ${how}, with no report.`;
  return { is: 'failed', why, said: output, atOnce: ran.ms < AT_ONCE_MS };
}

/** `ran` is null if the program had to be ended: its time was up, or it lingered after its report. */
async function runProgram({ settings }: AgentSetup, assignment: Assignment<unknown>, reportPath: string) {
  const { role, item, shell, signal, timeouts } = assignment;
  const stdin = `${await firstPromptFor(assignment, assignment.instructions)}\n`;
  await using monitor = monitorProgram(assignment);
  const ended = AbortSignal.any([monitor.ended, monitor.expired]);
  const running = shell
    .run(settings.command ?? '', {
      timeoutMs: NO_TIMEOUT_MS,
      idleMs: timeouts.idle,
      stdin,
      env: { HANDOFF_ROLE: role, HANDOFF_ITEM: item ?? '', HANDOFF_REPORT: reportPath },
      extra: programGrants(settings),
      signal: ended,
      onOutput: monitor.output.add,
    })
    .catch((error) => {
      if (ended.aborted) return null;
      throw error;
    });
  const following = follow(assignment, monitor, reportPath);

  // Whichever ends first ends the other, and neither outlives this function.
  await Promise.allSettled([running, following].map((task) => task.finally(monitor.end)));
  const [ran] = await Promise.all([running, following]);
  const said = await monitor.close();
  signal.throwIfAborted();
  return { ran, said };
}

/** Saves checkpoints and reports as they appear. Returns early if the program outlives its report by the idle timeout. */
async function follow(
  { journal, timeouts }: Assignment<unknown>,
  monitor: ProgramMonitor,
  reportPath: string,
) {
  let report = { file: '', since: 0 };
  while (await monitor.tick()) {
    const now = monitor.workedMs();
    await monitor.checkpointIfDue(false, now);
    const file = await readReport(reportPath);
    if (typeof file !== 'string') continue;
    if (file !== report.file) {
      report = { file, since: now };
      const commit = !journal.isFull() && (await monitor.save());
      if (commit) await journal.append({ is: 'report', file, said: '', commit });
    }
    if (now - report.since >= timeouts.idle) return;
  }
}

/** Null if there is no report. */
async function readReport(path: string): Promise<string | null | Error> {
  return readRegularFile(path, MAX_REPORT_BYTES).then(
    // trim() also removes a byte order mark.
    (bytes) => bytes.toString(bytes[0] === 0xff ? 'utf16le' : 'utf8').trim() || null,
    (error) => (error.code === 'ENOENT' ? null : error),
  );
}
