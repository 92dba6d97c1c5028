// A pass with real parts: a git folder, the shell, a journal and a server on loopback. Only the model is scripted.
import { execFileSync } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { openJournal } from '../../src/agents/journal/journal.ts';
import { reportTool } from '../../src/agents/pass/report-tool.ts';
import { runAgent } from '../../src/agents/run.ts';
import { serveScript } from '../../src/demo/scripted-model.ts';
import { redactor } from '../../src/sandbox/output/secrets.ts';
import { openShell } from '../../src/sandbox/shell.ts';

export const KEY = 'dummy-key-0123456789';
export const call = (name, input = {}) => ({ calls: [{ name, arguments: input }] });
export const stops = call('stop', { summary: 'done' });
export const DONE = { is: 'reported', report: { summary: 'done' } };

const DOCS_PROGRAM = join(import.meta.dirname, 'mcp-server.mjs');
export const DOCS_SERVER = {
  settings: { command: process.execPath, args: [DOCS_PROGRAM], env: { DOCS_TOKEN: `\${MY_KEY}` } },
  paths: [`${DOCS_PROGRAM}:ro`],
};

/** One reply for each turn, and then `stop`. */
export const inTurn =
  (...replies) =>
  ({ turn }) =>
    replies[turn] ?? stops;

export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'agents-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const stop = reportTool(
  'stop',
  'End the pass.',
  z.object({ summary: z.string(), more: z.boolean().optional() }),
  (report) => ({ report }),
);

/** A stand-in for the engine, on the folder's own git repository. */
function engineOver(workspace, indexFolder) {
  const git = (...args) => execFileSync('git', args, { cwd: workspace, encoding: 'utf8' }).trim();
  const tree = async () => git('add', '--all') + git('write-tree');
  return {
    paths: async () => readdirSync(workspace),
    tree,
    files: async () =>
      [...git('ls-tree', '-r', await tree()).matchAll(/(\w+)\t(.+)/g)].map(([, blob, path]) => ({
        blob,
        path,
      })),
    texts: async (blobs) => new Map(blobs.map((blob) => [blob, git('cat-file', 'blob', blob)])),
    indexFolder,
  };
}

export async function openPass({
  script,
  files = {},
  settings = {},
  environment = {},
  sandbox = 'none',
  ...given
}) {
  const root = tempFolder();
  const workspace = join(root, 'workspace');
  execFileSync('git', ['init', '-q', workspace]);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), content);
  }
  const requests = [];
  const server =
    script &&
    (await serveScript((request) => {
      requests.push(request);
      return script(request);
    }));
  const setup = {
    settings: { kind: 'builtin', model: 'scripted', baseUrl: server?.baseUrl, ...settings },
    environment: { PATH: process.env.PATH, HOME: root, MY_KEY: KEY, ...environment },
  };
  const shell = await openShell({
    workspace,
    cache: join(root, 'cache'),
    checkout: workspace,
    environment: setup.environment,
    sandbox,
    grants: {},
  });
  const finished = new AbortController();
  const runs = [];
  onTestFinished(async () => {
    // A test that fails midway leaves its run going, which must end before its folder is removed.
    finished.abort(new Error('The test has finished.'));
    await Promise.all(runs);
    await server?.close();
    await shell[Symbol.asyncDispose]();
  });

  const folder = join(root, 'journal');
  let attempt = 0;
  let checkpoints = 0;
  const pass = {
    root,
    workspace,
    folder,
    setup,
    shell,
    requests,
    charged: [],
    journal: null,
    read: (path) => readFileSync(join(workspace, path), 'utf8'),
    results: () => requests.at(-1).results,
    /** Each call is a new attempt at the same pass. */
    run(changes = {}) {
      const running = attemptPass(changes);
      runs.push(running.catch(() => {}));
      return running;
    },
  };

  async function attemptPass(changes) {
    pass.journal = await openJournal(folder, 'run', ++attempt, redactor(setup.environment));
    return runAgent(setup, () => ({
      role: 'work',
      item: 'G1',
      instructions: 'You are a programmer.',
      brief: 'Greet a stranger.',
      reportTools: [stop],
      receiveFile: async (json) => (json?.wrong ? { reply: 'Not a report.' } : { report: json ?? 'none' }),
      access: 'write',
      workspace,
      shell,
      engine: engineOver(workspace, join(root, 'index')),
      gates: { test: 'true' },
      exclusive: [],
      checkpoint: async () => `commit${++checkpoints}`,
      journal: pass.journal,
      meter: { exhausted: () => null, charge: async (usage) => void pass.charged.push(usage) },
      ...given,
      ...changes,
      signal: AbortSignal.any([finished.signal, changes.signal ?? given.signal ?? finished.signal]),
      timeouts: { pass: 60_000, idle: 60_000, gate: 60_000, ...given.timeouts, ...changes.timeouts },
    }));
  }
  return pass;
}

export function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
