// Runs any program as an agent. It gets the brief on standard input, and writes its report to a file.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { succeeded } from '../../sandbox/shell.ts';
import { type AgentPass, type Ending, failure, needsOwner } from '../pass/agent.ts';
import { formatDuration, outOfTime } from '../pass/clock.ts';
import { readRegularFile } from '../pass/regular-file.ts';
import { firstPromptFor, monitorProgram, type ProgramMonitor, programGrants } from './monitor.ts';

const AT_ONCE_MS = 5000;
const MAX_REPORT_BYTES = 8 * 2 ** 20;
/** In effect no timeout. The pass's clock enforces the limit instead, because it ignores time that the machine slept. */
const NO_TIMEOUT_MS = 21 * 86_400_000;

export async function runCommandAgent<Report>(pass: AgentPass<Report>): Promise<Ending<Report>> {
  const { setup, journal, shell, timeouts, redact } = pass;

  async function receive(file: string | null, said: string): Promise<Ending<Report>> {
    let json: unknown;
    try {
      json = file === null ? undefined : JSON.parse(redact(file));
    } catch (error) {
      return failure(`HANDOFF_REPORT is not valid JSON (${error}).`, said);
    }
    const response = await pass.receiveFile(json, said);
    return 'report' in response ? { is: 'reported', ...response } : failure(response.reply, said);
  }

  const reported = journal.entries.findLast((entry) => entry.is === 'report');
  const earlier = reported && (await receive(reported.file, reported.said));
  if (earlier?.is === 'reported') return earlier;

  const reportPath = join(shell.temp, `report-${randomUUID()}.json`);
  const { ran, said } = await runProgram(pass, reportPath);

  const file = await readReport(reportPath);
  if (file instanceof Error) return failure(`HANDOFF_REPORT could not be read: ${file.message}.`, said);
  if (file !== null || (ran && succeeded(ran))) {
    await journal.append({ is: 'report', file, said, commit: await pass.checkpoint() });
    return receive(file, said);
  }
  if (!ran || ran.end === 'timeout') return failure(outOfTime(timeouts.pass), said);
  if (ran.end === 'limit') return failure(said.split('\n').at(-1) ?? '', said);
  if (ran.end === 'idle') {
    return failure(`The agent did nothing for ${formatDuration(timeouts.idle)}, and was ended.`, said);
  }
  const output = [said, ...ran.refusals].join('\n').trim();
  if (ran.exitCode === 126 || ran.exitCode === 127) {
    const detail = `agent.command (${setup.settings.command}) could not start: exit code ${ran.exitCode}.\n${output}`;
    return needsOwner(redact(detail));
  }
  const how = ran.exitCode === null ? 'was killed' : `exited with code ${ran.exitCode}`;
  return { ...failure(`The agent ${how}, with no report.`, output), atOnce: ran.ms < AT_ONCE_MS };
}

/** `ran` is null if the program had to be ended: its time was up, or it lingered after its report. */
async function runProgram(pass: AgentPass, reportPath: string) {
  const { setup, role, item, shell, signal, timeouts } = pass;
  const stdin = `${await firstPromptFor(pass, pass.instructions)}\n`;
  await using monitor = monitorProgram(pass);
  const ended = AbortSignal.any([monitor.ended, monitor.expired]);
  const running = shell
    .run(setup.settings.command ?? '', {
      timeoutMs: NO_TIMEOUT_MS,
      idleMs: timeouts.idle,
      stdin,
      env: { HANDOFF_ROLE: role, HANDOFF_ITEM: item ?? '', HANDOFF_REPORT: reportPath },
      extra: programGrants(setup.settings),
      signal: ended,
      onOutput: monitor.output.add,
    })
    .catch((error) => {
      if (ended.aborted) return null;
      throw error;
    });
  const following = follow(pass, monitor, reportPath);

  // Whichever ends first ends the other, and neither outlives this function.
  await Promise.allSettled([running, following].map((task) => task.finally(monitor.end)));
  const [ran] = await Promise.all([running, following]);
  const said = await monitor.close();
  signal.throwIfAborted();
  return { ran, said };
}

/** Saves checkpoints and reports as they appear. Returns early if the program outlives its report by the idle timeout. */
async function follow({ journal, timeouts }: AgentPass, monitor: ProgramMonitor, reportPath: string) {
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
