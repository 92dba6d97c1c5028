import { UserError } from '../../errors.ts';
import { type McpServer, VARIABLE_REFERENCE } from '../../loop/schema/settings.ts';
import type { AgentSetup } from './agent.ts';

export type NamedServer = McpServer & { name: string };

export class ServerDidNotStart extends Error {}

/** The owner's MCP servers, with their variables filled in. Throws a UserError if one is missing. */
export function serversOf({ settings, environment }: AgentSetup): NamedServer[] {
  return Object.entries(settings.mcpServers ?? {}).map(([name, server]) => {
    const fault = (what: string) => new UserError(`handoff.yaml: the MCP server "${name}" ${what}`);
    // Such settings come from another machine, and must reach neither the worker's keys nor its network.
    if (settings.isForeign && (server.url || JSON.stringify(server).match(VARIABLE_REFERENCE)))
      throw fault('has a url or names a variable, which a pool does not allow. Give it a plain command.');
    const filled = (text: string) =>
      text.replace(VARIABLE_REFERENCE, (_, variable: string) => {
        if (environment[variable] !== undefined) return environment[variable];
        throw fault(`names ${variable}, which is not set. Export it and try again.`);
      });
    const allFilled = (texts: Record<string, string> = {}) =>
      Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, filled(text)]));
    const { command = '', args, url, env, headers } = server;
    // The shell expands those in a command, so that a value is never taken for code.
    const used = [...command.matchAll(VARIABLE_REFERENCE)].map(([reference, variable]) => [
      variable,
      filled(reference),
    ]);
    return {
      name,
      command,
      args: args?.map(filled),
      url: url && filled(url),
      headers: allFilled(headers),
      env: { ...Object.fromEntries(used), ...allFilled(env) },
    };
  });
}
