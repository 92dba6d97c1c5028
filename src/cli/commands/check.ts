import { randomUUID } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import { type CheckOptions, type CheckResult, checkBranch } from '../../client/check/check.ts';
import { planToFix } from '../../client/check/fix.ts';
import { checkAtStop } from '../../client/check/stop-hook.ts';
import { UserError } from '../../errors.ts';
import { Duration } from '../../loop/schema/settings.ts';
import { clip, paragraphs } from '../../text.ts';
import { annotations, jobSummary } from '../../views/check/github.ts';
import { checkAdvice, checkView, verdictOf } from '../../views/check/terminal.ts';
import { BLANK, line } from '../../views/lines.ts';
import { catchInterrupts, EXIT, print, printJson, showProgress } from '../terminal/output.ts';
import { render } from '../terminal/render.ts';

type Flags = Pick<CheckOptions, 'kind' | 'commits' | 'working' | 'review' | 'fresh' | 'allow'> & {
  mutants?: string;
  fix?: true;
  json?: true;
  github?: true;
  hook?: true;
};

/** Claude Code moves longer output of a hook into a file. */
const LONGEST_REASON = 9000;

const TO_THE_AGENT =
  'Fix these before you stop. Do not weaken tests or gates to do so. If something needs permission, or is not of your making, leave it and tell the user.';

export async function check(base: string | undefined, { mutants, ...flags }: Flags) {
  const mutantsMs = mutants === undefined ? undefined : Duration.safeParse(mutants).data;
  if (mutants !== undefined && !mutantsMs)
    throw new UserError('--mutants takes a duration, such as 30s or 5m.');
  const mayInstall = flags.review
    ? (await import('../terminal/prompts.ts')).mayInstall(undefined)
    : undefined;
  const result = await untilInterrupted((signal) => {
    const options = {
      ...flags,
      cwd: process.cwd(),
      base,
      mutantsMs,
      mayInstall,
      signal,
      onProgress: showProgress,
    };
    if (flags.hook) return answerHook({ ...options, onProgress() {} });
    return flags.github ? checkOnGitHub(options) : checkAndPrint(options, flags.json);
  });
  if (!result || result.passed) return;
  process.exitCode = EXIT.needsOwner;
  if (!flags.fix) return;

  const plan = await planToFix(process.cwd(), result, flags.allow ?? []);
  if (!plan) return print([line('A loop has nothing to fix: only you can give permission.')]);
  print([BLANK]);
  process.exitCode = undefined;
  await (await import('./start.ts')).startAndWatch({ plan }, {});
}

/** Ctrl-C stops the running command, and lets the workspace be put away. */
async function untilInterrupted<Result>(work: (signal: AbortSignal) => Promise<Result>) {
  using interrupt = catchInterrupts();
  try {
    return await work(interrupt.signal);
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    process.exitCode = EXIT.detached;
    return null;
  }
}

async function checkAndPrint(options: CheckOptions, json = false): Promise<CheckResult> {
  const result = await checkBranch(options);
  if (json) printJson(result);
  else print([...checkView(result), ...checkAdvice(result)]);
  return result;
}

/** The runner obeys workflow commands anywhere in the log, so they are off while the branch's own text is printed. */
async function checkOnGitHub(options: CheckOptions): Promise<CheckResult> {
  const token = randomUUID();
  print([line(`::stop-commands::${token}`)]);
  const result = await checkAndPrint(options);
  print([`::${token}::`, ...annotations(result)].map((command) => line(command)));
  if (process.env.GITHUB_STEP_SUMMARY) await appendFile(process.env.GITHUB_STEP_SUMMARY, jobSummary(result));
  return result;
}

/** The answer is in the JSON, so the exit code is 0. */
async function answerHook(options: CheckOptions): Promise<null> {
  const stop = await checkAtStop(options);
  if (!stop) return null;
  const text = checkView(stop.result)
    .map((each) => render(each, null))
    .join('\n');
  const systemMessage = `handoff check: ${verdictOf(stop.result)} To see why, run: handoff check --working`;
  printJson(
    stop.sendsBack
      ? { decision: 'block', reason: paragraphs(clip(text, LONGEST_REASON), TO_THE_AGENT) }
      : { systemMessage },
  );
  return null;
}
