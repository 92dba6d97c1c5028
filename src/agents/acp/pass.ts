// A pass by any program that speaks the Agent Client Protocol.
import { setTimeout as sleep } from 'node:timers/promises';
import type { McpServer, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { promptLine } from '../brief/prompts.ts';
import { type AgentPass, type Ending, failure, type ToolResponse } from '../pass/agent.ts';
import { nextUpdate } from '../pass/updates.ts';
import { firstPromptFor, monitorProgram } from '../program/monitor.ts';
import { launchOf } from './programs/launch.ts';
import { type Session, startSession } from './session.ts';
import { trackUpdates } from './session-updates.ts';
import { permit, supervise } from './supervisor.ts';
import { serveOwnersTools, serveTools } from './tool-server.ts';

const MAX_NUDGES = 2;
/** Some programs end their turn at each refused call, so each refusal allows one more nudge, up to this many. */
const MAX_REFUSALS = 10;
/** Time for an agent to end its turn after reporting. Programs send their usage only when the turn ends. */
const AFTER_REPORT_MS = 20_000;

export async function runAcpAgent<Report>(assignment: AgentPass<Report>): Promise<Ending<Report>> {
  const { setup, journal, meter, signal, access, reportTools, redact } = assignment;
  async function receive(name: string, input: unknown): Promise<ToolResponse<Report>> {
    const tool = reportTools.find((known) => known.name === name);
    return tool ? tool.receive(input) : { reply: `Error: there is no tool ${name}.` };
  }
  const reported = journal.entries.findLast((entry) => entry.is === 'reported');
  const earlier = reported && (await receive(reported.name, reported.input));
  if (earlier && 'report' in earlier) return { is: 'reported', ...earlier };
  signal.throwIfAborted();
  const setback = meter.exhausted();
  if (setback) return { is: 'setback', setback };

  const names = reportTools.map(({ name }) => name).join(', ');
  const line = (key: string) => promptLine('programs', key).replace('TOOLS', names);
  const instructions = [assignment.instructions, line(names ? 'tools' : 'prose'), names && line(access)];
  const firstPrompt = await firstPromptFor(assignment, instructions.join('\n\n').trim());
  const launch = launchOf(setup);
  await using monitor = monitorProgram(assignment);
  const { ended } = monitor;
  const pass = { ...assignment, launch, monitor };
  const updates = trackUpdates(pass);
  const { state, usage, errors } = updates;

  /** The first ending wins, whatever happens while the program is being stopped. */
  let ending: Ending<Report> | { is: 'thrown'; error: unknown } | undefined;
  function end(how: typeof ending | null) {
    ending ??= how ?? undefined;
    monitor.end();
  }
  const thrown = (error: unknown) => end({ is: 'thrown', error });

  async function takeUpdate(): Promise<string | undefined> {
    const update = ending || ended.aborted ? null : await nextUpdate(assignment);
    if (update) await journal.append(update);
    return update?.text;
  }

  async function answer(name: string, given: unknown): Promise<string> {
    const update = await takeUpdate();
    if (update) return `${name} was not taken. ${update}`;
    // Redacted, because the program can read its own key, and reports are stored in the doc set.
    const input: unknown = JSON.parse(redact(JSON.stringify(given)));
    const toolResponse = ending || ended.aborted ? null : await receive(name, input);
    if (toolResponse && 'reply' in toolResponse) {
      updates.record('action', name);
      updates.record('effect', toolResponse.reply);
      return toolResponse.reply;
    }
    if (toolResponse && !ending) {
      ending = { is: 'reported', ...toolResponse };
      monitor.output.flush();
      const commit = await monitor.save();
      if (commit) await journal.append({ is: 'reported', name, input, commit });
      sleep(AFTER_REPORT_MS, null, { signal: ended }).then(end, () => {});
    }
    return 'Received. The pass is over: end your turn now, with no further call.';
  }

  async function isPermitted(call: ToolCallUpdate) {
    const verdict = await permit(call, pass, updates);
    if (typeof verdict === 'object') end({ is: 'reported', ...verdict });
    return ended.aborted ? null : verdict === true;
  }

  async function talk(session: Session, servers: McpServer[]): Promise<Ending<Report> | null> {
    usage.setModel(await session.open(servers));
    state.isOpen = true;
    state.updateCount++;
    for (let nudges = 0, heard = 0; !ending && !ended.aborted; nudges++) {
      const update = nudges > 0 ? await takeUpdate() : undefined;
      if (update) heard++;
      if (nudges > 0 && !names) return failure('The agent answered in prose.');
      if (nudges - heard > MAX_NUDGES + Math.min(state.refusals, MAX_REFUSALS))
        return failure('The agent ended its turn again and again, with no report.');
      if (nudges > 0 && !update) updates.record('engine', line('nudge'));
      const response = await session.prompt(nudges === 0 ? firstPrompt : (update ?? line('nudge')));
      updates.endTurn();
      const mayBeError = !usage.endTurn(response) && launch.quirks.errorsAsProse;
      const { stopReason } = response;
      if (stopReason === 'refusal') return failure('The model refused to go on.');
      if (stopReason === 'max_tokens' || stopReason === 'max_turn_requests') return { is: 'full', said: '' };
      const fault = mayBeError && errors.serverFault(updates.lastParagraph());
      if (fault) return fault;
    }
    return null;
  }

  {
    // Disposed in reverse: stop the program, finish its tool calls, and only then stop recording.
    using _recording = updates;
    await using tools = await serveTools(pass, answer, thrown);
    await using owners = await serveOwnersTools(pass, launch.processOptions.extra);
    await using session = await startSession(pass, { ...errors, update: updates.onUpdate, isPermitted });
    // Ignore errors that are caused by stopping the program.
    talk(session, [tools.entry, ...owners.entries])
      .catch((error) => (ended.aborted ? null : errors.endingOf(error, state.isOpen, updates.hasActed())))
      .then(end, thrown);
    await supervise(pass, session, updates).then(end, thrown);
  }
  const said = await monitor.close();
  await usage.charge(true);
  signal.throwIfAborted();
  if (!ending || ending.is === 'thrown') throw ending?.error;
  if (ending.is === 'setback' && access === 'write' && updates.hasActed())
    await journal.append({ is: 'checkpoint', commit: await assignment.checkpoint() });
  return 'said' in ending ? { ...ending, said: [said, ending.said].join('\n').trim() } : ending;
}
