import type { AgentSettings } from '../../../loop/settings.ts';

/** There is no `key` where the program is to use its own login. `temp` is a folder that the program can read. */
export type Wishes = AgentSettings & { program: string; key: string | undefined; temp: string };

/** How to start a program so that it asks before it acts, and heeds the engine over a project's own settings. */
export type Invocation = {
  args?: string[];
  /** Variables with no value are left out. */
  env: Record<string, string | undefined>;
  /** Name → text, to be written into `temp`. */
  files?: Record<string, string>;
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
    how: string;
  };
  /** A line of its standard error that tells of a refusal by the model's server, of which the protocol stays silent. */
  refusal?: RegExp;
  invoke(wishes: Wishes): Invocation;
};
