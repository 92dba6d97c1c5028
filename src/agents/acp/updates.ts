// What a program is doing, as it tells over the protocol: kept for the journal, the clocks and the bill.
import { EventEmitter, once } from 'node:events';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { digest } from '../../sandbox/output/digest.ts';
import type { Assignment } from '../pass/agent.ts';
import type { ProgramMonitor } from '../program/monitor.ts';
import { describe, effectOf, isEngineTool, merged } from './calls.ts';
import type { UsageTracker } from './usage.ts';

const LONGEST_SHOWN = 4000;
const LONGEST_LINE = 64_000;

export type UpdateTracker = ReturnType<typeof trackUpdates>;

export function trackUpdates(
  { journal, workspace }: Assignment<unknown>,
  { output }: ProgramMonitor,
  tally: UsageTracker,
  redact: (text: string) => string,
) {
  const running = new Map<string, ToolCallUpdate>();
  const events = new EventEmitter();
  const shown = new Set<string>();
  /** Words come in pieces that may cut a secret in two, so they are kept until their line is whole. */
  let line = '';
  let isClosed = false;
  const state = { isOpen: false, heard: 0, refusals: 0, queued: 0, mayHaveChanged: false };

  function say(upTo = line.length) {
    output.add(redact(line.slice(0, upTo)));
    line = line.slice(upTo);
  }

  /** Nobody waits for these writes until the end, where one that failed is met. */
  function record(is: 'action' | 'effect' | 'engine', whole: string) {
    if (isClosed) return;
    if (line) line += '\n';
    say();
    // Redacted before it is cut, or half a secret would pass.
    const text = digest(redact(whole), LONGEST_SHOWN);
    output.flush();
    if (!journal.isFull()) void journal.append({ is, text });
  }

  /** A call is shown once, when it is about to run: before that, its input may still be coming. */
  function show(call: ToolCallUpdate) {
    if (shown.has(call.toolCallId) || isEngineTool(call)) return;
    shown.add(call.toolCallId);
    record('action', describe(call, workspace));
  }

  function forget(id: string) {
    running.delete(id);
    events.emit('ended');
  }

  /** Gives all that is known of the call. */
  function track(news: ToolCallUpdate): ToolCallUpdate {
    const call = merged(running.get(news.toolCallId), news);
    running.set(call.toolCallId, call);
    if (call.status && call.status !== 'pending') show(call);
    if (call.status !== 'completed' && call.status !== 'failed') return call;
    forget(call.toolCallId);
    tally.step();
    state.mayHaveChanged ||= call.kind !== 'read' && call.kind !== 'search' && !isEngineTool(call);
    if (!isEngineTool(call)) record('effect', effectOf(call));
    return call;
  }

  return {
    state,
    record,
    show,
    track,
    forget,
    /** Nothing obliges a program to close its calls before it ends a turn. */
    endTurn: () => [...running.keys()].forEach(forget),
    async endOf(call: ToolCallUpdate, signal: AbortSignal): Promise<void> {
      while (running.has(call.toolCallId)) await once(events, 'ended', { signal });
    },
    lastParagraph: () => `${output.tail()}${line}`.trim().split('\n\n').at(-1) ?? '',
    hasActed: () => shown.size > 0,
    isUsingTool: () => running.size > 0,
    hear(update: SessionUpdate) {
      state.heard++;
      if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') track(update);
      if (update.sessionUpdate === 'usage_update') tally.notice(update);
      if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
        line += update.content.text;
        say(line.length > LONGEST_LINE ? line.length : line.lastIndexOf('\n') + 1);
      }
    },
    /** Updates that were still on their way when the program stopped are not recorded. */
    [Symbol.dispose]() {
      say();
      isClosed = true;
    },
  };
}
