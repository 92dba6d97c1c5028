// What differs between the agent programs. The protocol is the same for all.
import type { AgentSettings } from '../../../loop/schema/settings.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';

/** There is no `key` where the program is to use its own login, whose file then holds `login`. */
export type LaunchOptions = AgentSettings & { program: string; key: string | undefined; login: string };

/** How to start a program so that it asks before it acts, and heeds the engine over a project's own settings. */
export type Invocation = {
  args?: string[];
  /** Variables with no value are left out. */
  env: Record<string, string | undefined>;
  /** A shell command to run first, in the program's sandbox. */
  prelude?: string;
  /** Beyond the profile's own. */
  hosts?: string[];
  /** For `session/new`. */
  meta?: Record<string, unknown>;
  mode?: string;
};

export type Profile = {
  /** Also the name of its program. */
  kind: 'claude' | 'codex' | 'gemini' | 'opencode';
  name: string;
  /** The program's own package. */
  package: string;
  /** What speaks the protocol for a program that does not. */
  adapter?: { package: string; program: string };
  hosts: string[];
  /** Variables that the program would take a key from, and bill. */
  keys: string[];
  login: {
    /** The file is `file` in the folder that `variable` names, or else in `folder` of the owner's home. */
    variable: string;
    folder: string;
    file: string;
    /** Found in the file if the login is to a subscription, and not a stored key. */
    subscription: RegExp;
    /** A key of this shape stands for a subscription too. */
    token?: RegExp;
    /** Without the file, the program would wait for somebody to log in. */
    required?: boolean;
    how: string;
  };
  quirks: {
    /** Finds, in its standard error, what the model's server refused with. It retries that, and tells nobody. */
    loggedError?: RegExp;
    /** It ends a turn as usual when the server fails, with the error for its last words. */
    errorsAsProse?: boolean;
    /** Of a whole turn, it tells only the tokens of the last request. */
    tellsLastRequest?: boolean;
    /** It counts reasoning neither in the output nor in the total. */
    omitsThoughts?: boolean;
  };
  invoke(wishes: LaunchOptions): Invocation;
};

/** In the order in which one is chosen by default. */
export const PROFILES: Record<string, Profile> = { claude, codex, gemini, opencode };

export const profileOf = ({ kind }: AgentSettings): Profile | undefined => kind && PROFILES[kind];

export const speaksAcp = (settings: AgentSettings): boolean =>
  settings.kind === 'acp' || profileOf(settings) !== undefined;
