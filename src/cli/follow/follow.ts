// Follows a loop until it is delivered or blocked, and asks its questions as they come.
import type { LoopRef, LoopStatus } from '../../client/loops.ts';
import { followLoop } from '../../client/monitoring/follow.ts';
import { tailConversation } from '../../client/monitoring/logs.ts';
import { UserError } from '../../errors.ts';
import { isFinished, movesByItself } from '../../loop/state/phases.ts';
import type { QuestionStatus } from '../../loop/status/status.ts';
import { questionsToAsk } from '../../views/labels.ts';
import { BLANK, block, line } from '../../views/lines.ts';
import { messageView } from '../../views/logs.ts';
import { questionView } from '../../views/question.ts';
import { dim, red } from '../../views/text.ts';
import { print } from '../terminal/output.ts';
import { type Answerer, sendReply } from '../terminal/prompts.ts';
import { openScreen } from './dashboard.ts';
import { eventLog } from './event-log.ts';

export type FollowOptions = {
  /** Null where there is nobody to ask. */
  answerer: Answerer | null;
  /** The loop has just been started, so everything in its first status is reported as an event. */
  isNew?: boolean;
  /** Shows what the agents say and do, between the events. */
  verbatim?: boolean | undefined;
  signal: AbortSignal;
  /** Completes "Ctrl-C …" in the live view. */
  onLeaving: string;
};

type AskOutcome = 'answered' | 'later' | 'detached';

const TRANSCRIPT_POLL_MS = 200;

const hasEnded = (status: LoopStatus) => status.needsRestore || isFinished(status);

/** Returns the status in which the loop ended or became blocked, or null if the owner detached first. */
export async function follow(loop: LoopRef, options: FollowOptions): Promise<LoopStatus | null> {
  const { answerer, isNew = false, verbatim, signal, onLeaving } = options;
  const detached = new AbortController();
  const detach = () => detached.abort();
  const stopped = AbortSignal.any([signal, detached.signal]);
  const newEvents = eventLog(loop, isNew);
  const readTranscript = verbatim ? tailConversation(loop) : null;
  const postponed = new Set<string>();

  const nextQuestion = (status: LoopStatus) =>
    answerer && !hasEnded(status) ? questionsToAsk(status).find(({ id }) => !postponed.has(id)) : undefined;

  async function showUntilBlocked(): Promise<LoopStatus | null> {
    for (;;) {
      const reopened = new AbortController();
      const askPostponed = () => {
        if (postponed.size === 0) return;
        postponed.clear();
        reopened.abort();
      };
      using screen = openScreen({ detach, askPostponed, onLeaving });
      // The journals are ahead of the status. Show a pass's transcript only after the event that started it.
      let lastPass = 0;
      let wasArmed = false;
      const showTranscript = async () =>
        screen.print(((await readTranscript?.(lastPass)) ?? []).flatMap(messageView));
      await using _polling = readTranscript && repeating(showTranscript);
      for await (const status of followLoop(loop, AbortSignal.any([stopped, reopened.signal]))) {
        // A pass that has ended is shown before the events that followed from it, but after the plan.
        const lastEnded = Math.max(lastPass, ...status.passLog.map(({ pass }) => pass));
        if (wasArmed) lastPass = lastEnded;
        wasArmed = status.armed;
        await showTranscript();
        screen.show(status, await newEvents(status));
        lastPass = Math.max(lastEnded, ...status.passes.map(({ folder }) => Number.parseInt(folder, 10)));
        await showTranscript();
        if (nextQuestion(status) || hasEnded(status) || !movesByItself(status)) return status;
      }
      if (!reopened.signal.aborted) return null;
    }
  }

  /** If the loop refuses the reply, or the reply leaves the question open, it is asked again. */
  async function askAndSubmit(question: QuestionStatus, ask: Answerer): Promise<AskOutcome> {
    const closed = new AbortController();
    const closing = untilClosed(loop, question, closed.signal).finally(() => closed.abort());
    const [{ reply, withdrawn }] = await Promise.all([
      ask(question, AbortSignal.any([closed.signal, stopped]))
        .then((given) => ({ reply: given, withdrawn: closed.signal.aborted }))
        .finally(() => closed.abort()),
      closing,
    ]);
    if (reply === 'later') return 'later';
    if (reply === null && !withdrawn) return 'detached';
    try {
      if (reply) await sendReply(loop, question.id, { ...reply, plan: question.plan });
      else print([line(dim(`${question.id} was answered elsewhere, withdrawn or revised.`))]);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      print(block(error.message, '', red));
    }
    return 'answered';
  }

  for (;;) {
    const status = await showUntilBlocked();
    const question = status && nextQuestion(status);
    if (!question || !answerer) return status;
    print([BLANK, ...questionView(question), BLANK]);
    const outcome = await askAndSubmit(question, answerer);
    if (outcome === 'detached') return null;
    if (outcome === 'later') postponed.add(question.id);
  }
}

function repeating(task: () => Promise<void>): AsyncDisposable {
  let last = Promise.resolve();
  const timer = setInterval(() => {
    last = task();
  }, TRANSCRIPT_POLL_MS);
  return {
    async [Symbol.asyncDispose]() {
      clearInterval(timer);
      await last;
    },
  };
}

async function untilClosed(loop: LoopRef, { id, plan }: QuestionStatus, signal: AbortSignal): Promise<void> {
  for await (const status of followLoop(loop, signal)) {
    if (
      hasEnded(status) ||
      !questionsToAsk(status).some((question) => question.id === id && question.plan === plan)
    )
      return;
  }
}
