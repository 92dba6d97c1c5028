// Any program as an agent: the brief on standard input, and a report in a file.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentSettings } from '../loop/settings.ts';
import { redactor } from '../sandbox/secrets.ts';
import type { Ran } from '../sandbox/shell.ts';
import type { AgentSetup, Assignment, Ending } from './agent.ts';
import { type Clock, inWords, startClock } from './clock.ts';
import { programGrants } from './program-grants.ts';
import { recordOutput } from './program-output.ts';
import { readRegularFile } from './regular-file.ts';

export const CHECKPOINT_MS = 30_000;
const WATCH_MS = 500;
const AT_ONCE_MS = 5000;
const MAX_REPORT_BYTES = 8 * 2 ** 20;
/** The pass's own clock ends the program, because it leaves out the time that the machine slept. */
const NO_TIMEOUT_MS = 21 * 86_400_000;

export const INTERRUPTED =
  'This pass was interrupted and has been started again. Its partial work is already in the working tree: look at it, and go on from there.';

export async function runCommandAgent<Report>(
  command: string,
  setup: AgentSetup,
  assignment: Assignment<Report>,
): Promise<Ending<Report>> {
  const { journal, shell, timeouts } = assignment;
  const redact = redactor(setup.environment);
  const reported = journal.entries.findLast((entry) => entry.is === 'report');
  const earlier =
    reported && (await receive(assignment, reported.file && redact(reported.file), reported.said));
  if (earlier?.is === 'reported') return earlier;

  const reportPath = join(shell.temp, `report-${randomUUID()}.json`);
  const { ran, said } = await runProgram(command, setup.settings, assignment, reportPath);

  const file = await readReport(reportPath);
  if (file instanceof Error) {
    return { is: 'failed', why: `HANDOFF_REPORT could not be read: ${file.message}.`, said };
  }
  if (file !== null || (ran?.end === 'exit' && ran.exitCode === 0)) {
    await journal.append({ is: 'report', file, said, commit: await assignment.checkpoint() });
    return receive(assignment, file && redact(file), said);
  }
  if (!ran || ran.end === 'timeout') {
    return { is: 'failed', why: `The pass ran out of time after ${inWords(timeouts.pass)}.`, said };
  }
  if (ran.end === 'idle') {
    return { is: 'failed', why: `The agent did nothing for ${inWords(timeouts.idle)}, and was ended.`, said };
  }
  const output = [said, ...ran.refusals].join('\n').trim();
  if (ran.exitCode === 126 || ran.exitCode === 127) {
    const detail = `agent.command (${command}) could not start: exit code ${ran.exitCode}.\n${output}`;
    return { is: 'setback', setback: { is: 'owner', detail: redact(detail) } };
  }
  const how = ran.exitCode === null ? 'was killed' : `exited with code ${ran.exitCode}`;
  return {
    is: 'failed',
    why: `The agent ${how}, with no report.`,
    said: output,
    atOnce: ran.ms < AT_ONCE_MS,
  };
}

/** `ran` is null if the program had to be ended: its time was up, or it lingered after its report. */
async function runProgram(
  command: string,
  settings: AgentSettings,
  assignment: Assignment<unknown>,
  reportPath: string,
): Promise<{ ran: Ran | null; said: string }> {
  const { journal, instructions, brief, signal, timeouts } = assignment;
  const resumed = journal.entries.some((entry) => entry.is === 'brief');
  const partial = resumed && journal.lastCheckpoint() !== null;
  if (!resumed) await journal.append({ is: 'brief', instructions, brief, contextWindow: null });
  if (partial) await journal.append({ is: 'engine', text: INTERRUPTED });

  using clock = startClock(journal.entries, timeouts.pass);
  const output = recordOutput(journal);
  const over = new AbortController();
  const ended = AbortSignal.any([signal, clock.expired, over.signal]);
  const running = assignment.shell
    .run(command, {
      timeoutMs: NO_TIMEOUT_MS,
      idleMs: timeouts.idle,
      stdin: `${[instructions, brief, partial && INTERRUPTED].filter(Boolean).join('\n\n')}\n`,
      env: { HANDOFF_ROLE: assignment.role, HANDOFF_ITEM: assignment.item ?? '', HANDOFF_REPORT: reportPath },
      extra: programGrants(settings),
      signal: ended,
      onOutput: output.add,
    })
    .catch((error) => {
      if (ended.aborted) return null;
      throw error;
    });
  const watching = watch(assignment, { clock, reportPath, flush: output.flush, ended });

  // Whichever ends first ends the other, and neither outlives this function.
  await Promise.allSettled([running, watching].map((task) => task.finally(() => over.abort())));
  const [ran] = await Promise.all([running, watching]);
  const said = await output.close();
  signal.throwIfAborted();
  return { ran, said };
}

/** Saves output and work as the program runs. Returns early if it is still there an idle timeout after its report. */
async function watch(
  { journal, checkpoint, timeouts }: Assignment<unknown>,
  program: { clock: Clock; reportPath: string; flush(): Promise<void>; ended: AbortSignal },
): Promise<void> {
  // Files that change under a snapshot can fail it. That must not end the program: the next one makes up for it.
  const save = () => checkpoint().catch(() => null);
  let savedAt = program.clock.workedMs();
  let report = { file: '', since: savedAt };
  while (await sleep(WATCH_MS, true, { signal: program.ended }).catch(() => false)) {
    await program.flush();
    const now = program.clock.workedMs();
    if (now - savedAt >= CHECKPOINT_MS) {
      savedAt = now;
      const commit = await save();
      if (commit) await journal.append({ is: 'checkpoint', commit, workedMs: now });
    }
    const file = await readReport(program.reportPath);
    if (typeof file !== 'string') continue;
    if (file !== report.file) {
      report = { file, since: now };
      const commit = !journal.isFull() && (await save());
      if (commit) await journal.append({ is: 'report', file, said: '', commit });
    }
    if (now - report.since >= timeouts.idle) return;
  }
}

/** Null if there is none. */
async function readReport(path: string): Promise<string | null | Error> {
  return readRegularFile(path, MAX_REPORT_BYTES).then(
    // trim() takes a byte order mark too.
    (bytes) => bytes.toString(bytes[0] === 0xff ? 'utf16le' : 'utf8').trim() || null,
    (error) => (error.code === 'ENOENT' ? null : error),
  );
}

async function receive<Report>(
  assignment: Assignment<Report>,
  file: string | null,
  said: string,
): Promise<Ending<Report>> {
  let json: unknown;
  try {
    json = file === null ? undefined : JSON.parse(file);
  } catch (error) {
    return { is: 'failed', why: `HANDOFF_REPORT is not valid JSON (${error}).`, said };
  }
  const reception = await assignment.receiveFile(json, said);
  return 'report' in reception
    ? { is: 'reported', report: reception.report }
    : { is: 'failed', why: reception.reply, said };
}
