// Follows a program's session updates, for the journal, the idle timeout and usage tracking.
import { EventEmitter, once } from 'node:events';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { digest } from '../../sandbox/output/digest.ts';
import { describeAction, isEngineTool, mergeUpdate, resultTextOf } from './calls.ts';
import { trackErrors } from './errors.ts';
import type { AcpPass } from './session.ts';
import { trackUsage } from './usage.ts';

const MAX_SHOWN_CHARS = 4000;
const MAX_LINE_CHARS = 64_000;

export type UpdateTracker = ReturnType<typeof trackUpdates>;

export function trackUpdates(pass: AcpPass) {
  const { journal, workspace, redact } = pass;
  const { output } = pass.monitor;
  const usage = trackUsage(pass);
  const errors = trackErrors(pass);
  const running = new Map<string, ToolCallUpdate>();
  const events = new EventEmitter();
  const shown = new Set<string>();
  /** Text is buffered by line, because a secret that is split across two chunks would escape redaction. */
  let line = '';
  let isClosed = false;
  const state = { isOpen: false, updateCount: 0, refusals: 0, queued: 0, mayHaveChanged: false };

  function say(upTo = line.length) {
    output.add(redact(line.slice(0, upTo)));
    line = line.slice(upTo);
  }

  /** The write is only queued. The monitor waits for it, and surfaces a failure. */
  function record(is: 'action' | 'effect' | 'engine', whole: string) {
    if (isClosed) return;
    if (line) line += '\n';
    say();
    // Redact before truncating, or half a secret could get through.
    const text = digest(redact(whole), MAX_SHOWN_CHARS);
    output.flush();
    if (!journal.isFull()) void journal.append({ is, text });
  }

  /** Records a call once, when it is about to run. Until then its input may be incomplete. */
  function show(call: ToolCallUpdate) {
    if (shown.has(call.toolCallId) || isEngineTool(call)) return;
    shown.add(call.toolCallId);
    record('action', describeAction(call, pass.shell.asSeen(workspace)));
  }

  function forget(id: string) {
    running.delete(id);
    events.emit('ended');
  }

  /** Merges an update into its call, and returns the call. */
  function track(update: ToolCallUpdate): ToolCallUpdate {
    const call = mergeUpdate(running.get(update.toolCallId), update);
    running.set(call.toolCallId, call);
    if (call.status && call.status !== 'pending') show(call);
    if (call.status !== 'completed' && call.status !== 'failed') return call;
    forget(call.toolCallId);
    usage.step();
    state.mayHaveChanged ||= call.kind !== 'read' && call.kind !== 'search' && !isEngineTool(call);
    if (!isEngineTool(call)) record('effect', resultTextOf(call));
    return call;
  }

  return {
    state,
    usage,
    errors,
    record,
    show,
    track,
    forget,
    /** A program may end a turn without closing its calls. */
    endTurn: () => [...running.keys()].forEach(forget),
    async endOf(call: ToolCallUpdate, signal: AbortSignal): Promise<void> {
      while (running.has(call.toolCallId)) await once(events, 'ended', { signal });
    },
    lastParagraph: () => `${output.tail()}${line}`.trim().split('\n\n').at(-1) ?? '',
    hasActed: () => shown.size > 0,
    isUsingTool: () => running.size > 0,
    onUpdate(update: SessionUpdate) {
      errors.recovered();
      state.updateCount++;
      if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') track(update);
      if (update.sessionUpdate === 'usage_update') usage.notice(update);
      if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
        line += update.content.text;
        say(line.length > MAX_LINE_CHARS ? line.length : line.lastIndexOf('\n') + 1);
      }
    },
    /** Updates that were still on their way when the program stopped are not recorded. */
    [Symbol.dispose]() {
      say();
      isClosed = true;
    },
  };
}
