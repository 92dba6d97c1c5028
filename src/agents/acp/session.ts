// One session with one agent program, from its start to its orderly end.
import { PassThrough, Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { UserError } from '../../errors.ts';
import type { Shell } from '../../sandbox/shell.ts';
import type { Launch } from './launch.ts';

const CANCEL_MS = 3000;
/** What a program printed last may come after its exit, and a limit's reset time after the error. */
const LAST_WORDS_MS = 300;

type Listeners = {
  update(update: acp.SessionUpdate): void;
  quota(pools: acp.QuotaPool[]): void;
  stderr(text: string): void;
  /** Null once the turn is being cancelled. */
  permits(call: acp.ToolCallUpdate): Promise<boolean | null>;
};

/** The program is gone. The message says how it went. */
export class ProgramExited extends Error {}

export type Session = Awaited<ReturnType<typeof startSession>>;

export async function startSession(shell: Shell, launch: Launch, listeners: Listeners) {
  const program = await shell.start(launch.command, launch.outfit, listeners.stderr);
  // Streams of our own, so that the library's closing of them leaves the order of stopping to us.
  const [toAgent, fromAgent] = [new PassThrough(), new PassThrough()];
  toAgent
    .on('error', () => {})
    .pipe(program.stdio)
    .pipe(fromAgent);
  const connection = acp
    .client({ name: 'handoff' })
    .onNotification('session/update', ({ params }) => listeners.update(params.update))
    .onNotification('quota/status_update', ({ params }) => listeners.quota(params.pools))
    .onRequest('session/request_permission', async ({ params: { toolCall, options } }) => {
      const isAllowed = await listeners.permits(toolCall);
      // Never "always": each call must come back to the rules.
      const kind = isAllowed === null ? null : isAllowed ? 'allow_once' : 'reject_once';
      const optionId = options.find((option) => option.kind === kind)?.optionId;
      return {
        outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId },
      };
    })
    .connect(acp.ndJsonStream(Writable.toWeb(toAgent), Readable.toWeb(fromAgent)));
  const { agent } = connection;

  const gone = program.exited.then(async (code): Promise<never> => {
    await sleep(LAST_WORDS_MS);
    throw new ProgramExited(code === null ? 'was killed' : `exited with code ${code}`);
  });
  gone.catch(() => {});
  /** An error of the agent's own stands. A broken connection is better told by how the program ended. */
  const unlessGone = <T>(request: Promise<T>): Promise<T> =>
    Promise.race([request, gone]).catch(async (error) => {
      await sleep(LAST_WORDS_MS);
      if (error instanceof acp.RequestError || error instanceof UserError) throw error;
      await Promise.race([gone, sleep(CANCEL_MS)]);
      throw new acp.RequestError(-32603, `The connection broke: ${error}`);
    });

  let sessionId = '';
  let turn: Promise<unknown> | null = null;

  async function open(cwd: string, tools: acp.McpServer) {
    const { protocolVersion } = await agent.request('initialize', {
      protocolVersion: acp.PROTOCOL_VERSION,
      // No files and no terminal: whatever the agent does, it does itself, inside the sandbox.
      clientCapabilities: {},
      clientInfo: { name: 'handoff', version: '1' },
    });
    if (protocolVersion !== acp.PROTOCOL_VERSION)
      throw new UserError(
        `It speaks version ${protocolVersion} of the protocol, and Handoff version ${acp.PROTOCOL_VERSION}.`,
      );
    const session = await agent.request('session/new', { cwd, mcpServers: [tools], _meta: launch.meta });
    sessionId = session.sessionId;
    if (launch.mode) await agent.request('session/set_mode', { sessionId, modeId: launch.mode });
    const choice = session.configOptions?.find(({ category }) => category === 'model');
    if (!launch.model) return choice && String(choice.currentValue);
    if (!choice)
      throw new UserError(
        'It offers no choice of model. Take agent.model out, and name it in agent.command.',
      );
    await agent.request('session/set_config_option', { sessionId, configId: choice.id, value: launch.model });
    return launch.model;
  }

  return {
    /** Gives the model in use, if the program tells. */
    open: (cwd: string, tools: acp.McpServer) => unlessGone(open(cwd, tools)),
    prompt(text: string): Promise<acp.PromptResponse> {
      // Text that was cut through an emoji keeps half of it, for which servers refuse the whole request.
      const prompt: acp.ContentBlock[] = [{ type: 'text', text: text.toWellFormed() }];
      const response = unlessGone(agent.request('session/prompt', { sessionId, prompt })).finally(() => {
        turn = null;
      });
      turn = response.catch(() => {});
      return response;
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
