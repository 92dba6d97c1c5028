// What a program is doing, as it tells over the protocol: kept for the journal, the clocks and the bill.
import { EventEmitter, once } from 'node:events';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import type { Assignment } from '../agent.ts';
import { recordOutput } from '../program-output.ts';
import type { Entry } from '../segments.ts';
import { describe, effectOf, isOurs, merged, shortened } from './calls.ts';
import type { openTally } from './tally.ts';

const SAID_CHARS = 4000;

export type Activity = ReturnType<typeof followActivity>;

export function followActivity(
  { journal, workspace }: Assignment<unknown>,
  tally: ReturnType<typeof openTally>,
  redact: (text: string) => string,
) {
  const output = recordOutput(journal);
  const running = new Map<string, ToolCallUpdate>();
  const events = new EventEmitter();
  const shown = new Set<string>();
  /** Words come in pieces that may cut a secret in two, so they are kept until their line is whole. */
  let line = '';
  let said = '';
  let writing: Promise<unknown> = Promise.resolve();
  const state = { heard: 0, actions: 0, refusals: 0, queued: 0, mayHaveChanged: false };

  function say(upTo = line.length) {
    const text = redact(line.slice(0, upTo));
    line = line.slice(upTo);
    output.add(text);
    said = `${said}${text}`.slice(-SAID_CHARS);
  }

  /** Nobody waits for these writes until the end, where one that failed is met. */
  function record(entry: Entry) {
    if (line) line += '\n';
    say();
    writing = Promise.all([writing, output.flush(), journal.isFull() || journal.append(entry)]);
    writing.catch(() => {});
  }

  /** A call is shown once, when it is about to run: before that, its input may still be coming. */
  function show(call: ToolCallUpdate) {
    if (shown.has(call.toolCallId) || isOurs(call)) return;
    shown.add(call.toolCallId);
    state.actions++;
    record({ is: 'action', text: shortened(redact(describe(call, workspace))) });
  }

  function track(news: ToolCallUpdate): ToolCallUpdate {
    const call = merged(running.get(news.toolCallId), news);
    running.set(call.toolCallId, call);
    if (call.status === 'in_progress') show(call);
    if (call.status !== 'completed' && call.status !== 'failed') return call;
    show(call);
    running.delete(call.toolCallId);
    events.emit('ended');
    tally.step();
    state.mayHaveChanged ||= call.kind !== 'read' && call.kind !== 'search' && !isOurs(call);
    if (!isOurs(call)) record({ is: 'effect', text: shortened(redact(effectOf(call))) });
    return call;
  }

  return {
    state,
    record,
    show,
    refused(call: ToolCallUpdate) {
      running.delete(call.toolCallId);
      state.refusals++;
    },
    async endOf(call: ToolCallUpdate, signal: AbortSignal): Promise<void> {
      while (running.has(call.toolCallId)) await once(events, 'ended', { signal });
    },
    lastParagraph: () => `${said}${line}`.trim().split('\n\n').at(-1) ?? '',
    /** All that is known of a call for which permission is asked. */
    complete: (news: ToolCallUpdate) => track({ ...news, status: 'pending' }),
    isUsingTool: () => running.size > 0,
    hear(update: SessionUpdate) {
      state.heard++;
      if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') track(update);
      if (update.sessionUpdate === 'usage_update') tally.notice(update);
      if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
        line += update.content.text;
        say(line.length > 16 * SAID_CHARS ? line.length : line.lastIndexOf('\n') + 1);
      }
    },
    flush: output.flush,
    /** Gives the agent's last words. */
    async close(): Promise<string> {
      say();
      await Promise.all([writing, output.close()]);
      return said.trim();
    },
  };
}
