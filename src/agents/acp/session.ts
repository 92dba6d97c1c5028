// One session with one agent program, from its start to its orderly end.
import { PassThrough, Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { UserError } from '../../errors.ts';
import type { AgentPass } from '../pass/agent.ts';
import type { ProgramMonitor } from '../program/monitor.ts';
import type { Launch } from './programs/launch.ts';

const CANCEL_MS = 3000;
/** Output can arrive after the program exits, and a rate limit's reset time after the error. */
const LATE_OUTPUT_MS = 300;

export type AcpPass<Report = unknown> = AgentPass<Report> & { launch: Launch; monitor: ProgramMonitor };

type Listeners = {
  update(update: acp.SessionUpdate): void;
  quota(pools: acp.QuotaPool[]): void;
  stderr(text: string): void;
  /** Null once the turn is being cancelled. */
  isPermitted(call: acp.ToolCallUpdate): Promise<boolean | null>;
};

/** The message says how the program ended. */
export class ProgramExited extends Error {}

export type Session = Awaited<ReturnType<typeof startSession>>;

export async function startSession({ shell, launch, workspace }: AcpPass, listeners: Listeners) {
  const cwd = shell.asSeen(workspace);
  const program = await shell.start(launch.command, launch.processOptions, listeners.stderr);
  // Intermediate streams, because the SDK closes its streams, and we must control the order of shutdown.
  const [toAgent, fromAgent] = [new PassThrough(), new PassThrough()];
  toAgent.on('error', () => {});
  toAgent.pipe(program.stdio).pipe(fromAgent);
  const connection = acp
    .client({ name: 'handoff' })
    .onNotification('session/update', ({ params }) => listeners.update(params.update))
    .onNotification('quota/status_update', ({ params }) => listeners.quota(params.pools))
    .onRequest('session/request_permission', async ({ params: { toolCall, options } }) => {
      const isAllowed = await listeners.isPermitted(toolCall);
      // Never "always": each call must come back to the rules.
      const kind = isAllowed === null ? null : isAllowed ? 'allow_once' : 'reject_once';
      const optionId = options.find((option) => option.kind === kind)?.optionId;
      if (optionId === undefined) return { outcome: { outcome: 'cancelled' } };
      return { outcome: { outcome: 'selected', optionId } };
    })
    .connect(acp.ndJsonStream(Writable.toWeb(toAgent), Readable.toWeb(fromAgent)));
  const { agent } = connection;

  const exited = program.exited.then(async (code): Promise<never> => {
    await sleep(LATE_OUTPUT_MS);
    throw new ProgramExited(code === null ? 'was killed' : `exited with code ${code}`);
  });
  exited.catch(() => {});
  /** Passes on the agent's own errors. For a broken connection, reports the program's exit instead, which says more. */
  const unlessExited = <T>(request: Promise<T>): Promise<T> =>
    Promise.race([request, exited]).catch(async (error) => {
      await sleep(LATE_OUTPUT_MS);
      if (error instanceof acp.RequestError || error instanceof UserError) throw error;
      await Promise.race([exited, sleep(CANCEL_MS)]);
      throw new acp.RequestError(-32603, `The connection broke: ${error}`);
    });

  let sessionId = '';
  let turn: Promise<unknown> | null = null;
  let isInterrupted = false;

  async function open(mcpServers: acp.McpServer[]) {
    const { protocolVersion } = await agent.request('initialize', {
      protocolVersion: acp.PROTOCOL_VERSION,
      // Offer no file or terminal access, so that the agent does everything itself, inside the sandbox.
      clientCapabilities: {},
      clientInfo: { name: 'handoff', version: '1' },
    });
    if (protocolVersion !== acp.PROTOCOL_VERSION)
      throw new UserError(
        `It speaks version ${protocolVersion} of the protocol, and Handoff version ${acp.PROTOCOL_VERSION}.`,
      );
    const session = await agent.request('session/new', { cwd, mcpServers, _meta: launch.meta });
    sessionId = session.sessionId;
    if (launch.mode) await agent.request('session/set_mode', { sessionId, modeId: launch.mode });
    let options = session.configOptions ?? [];
    const optionFor = (wanted: string) => options.find(({ category }) => category === wanted);
    async function choose(category: string, value: string | undefined, key: string) {
      if (!value) return;
      const configId = optionFor(category)?.id;
      if (!configId)
        throw new UserError(
          `It offers no choice of ${key}. Take agent.${key} out, or name it in agent.command.`,
        );
      // A model may come with options of its own.
      options =
        (await agent.request('session/set_config_option', { sessionId, configId, value })).configOptions ??
        options;
    }
    await choose('model', launch.model, 'model');
    await choose('thought_level', launch.effort, 'effort');
    const current = optionFor('model');
    return launch.model ?? (current && String(current.currentValue));
  }

  return {
    /** Returns the model in use, if the program reports it. */
    open: (servers: acp.McpServer[]) => unlessExited(open(servers)),
    prompt(text: string): Promise<acp.PromptResponse> {
      // Truncation can leave half a surrogate pair, which makes servers refuse the whole request.
      const prompt: acp.ContentBlock[] = [{ type: 'text', text: text.toWellFormed() }];
      isInterrupted = false;
      const response = unlessExited(agent.request('session/prompt', { sessionId, prompt }))
        .catch((error): acp.PromptResponse => {
          // Some programs end a cancelled turn with an error.
          if (isInterrupted && error instanceof acp.RequestError) return { stopReason: 'cancelled' };
          throw error;
        })
        .finally(() => {
          turn = null;
        });
      turn = response.catch(() => {});
      return response;
    },
    /** Ends the turn, and keeps the session. */
    interrupt() {
      if (turn && !isInterrupted) agent.notify('session/cancel', { sessionId }).catch(() => {});
      isInterrupted = true;
    },
    cpuMs: program.cpuMs,
    async [Symbol.asyncDispose]() {
      if (turn) {
        agent.notify('session/cancel', { sessionId }).catch(() => {});
        await Promise.race([turn, sleep(CANCEL_MS)]);
      }
      toAgent.unpipe();
      await program[Symbol.asyncDispose]();
      connection.close();
    },
  };
}
