// The executor starts commands for the engine, and ends them all when the engine's pipe closes, which is how they
// die with a killed worker. In a sandbox it is the first process, and carries connections out over the same pipe.
// This folder is checked JavaScript with no dependencies, so that a bare `node` can run it anywhere.
import { spawn } from 'node:child_process';
import { createServer } from 'node:net';
import { openChannel, splice } from './channel.mjs';
import { cpuOf, kill, killAll, memoryOf, unlinkedBytesOf } from './processes.mjs';

/**
 * @typedef {import('node:stream').Duplex} Duplex
 * @typedef {{ is: 'run', mark: number, closing: string, argv: string[], cwd: string, env: Record<string, string> }} Run
 * @typedef {Omit<Run, 'is' | 'closing'> & { is: 'start' }} Start
 * @typedef {Run | Start | { is: 'cpu' | 'stderr' | 'exit' | 'term', mark: number } | { is: 'kill', marks: number[] }
 *   | { is: 'memory' | 'unlinked', marks: number[], limit: number }
 *   | { is: 'listen', port: number, as: number | 'proxy' }} Request
 */

/** @type {Map<number, import('node:child_process').ChildProcess>} */
const commands = new Map();

/** @param {Run} request @param {Duplex} stream */
function run({ mark, closing, argv: [program = '', ...args], cwd, env }, stream) {
  /** @param {unknown} error */
  const fail = (error) => stream.end(`The command could not start in ${cwd}: ${error}\n${closing}126\n.\n`);
  try {
    const options = { cwd, env: { ...process.env, ...env }, detached: true };
    const child = spawn(program, args, { ...options, stdio: ['pipe', 'pipe', 'ignore'] });
    commands.set(mark, child);
    child.on('error', fail).on('close', () => stream.end());
    stream.pipe(child.stdin.on('error', () => {}));
    child.stdout.pipe(stream, { end: false });
    // A background process may go on writing, and must not block.
    stream.on('close', () => child.stdout.unpipe().resume());
  } catch (error) {
    fail(error);
  }
}

/** Starts a long-running program. Separate `stderr` and `exit` requests follow at once.
 * @param {Start} request @param {Duplex} stream */
function start({ mark, argv: [program = '', ...args], cwd, env }, stream) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached: true });
  commands.set(mark, child);
  child.on('error', () => stream.end());
  stream.pipe(child.stdin.on('error', () => {}));
  child.stdout.pipe(stream);
}

/** @param {number} mark @param {Duplex} stream */
function reportExit(mark, stream) {
  const child = commands.get(mark);
  if (!child?.pid || child.exitCode !== null || child.signalCode) stream.end(String(child?.exitCode));
  else child.on('exit', (code) => stream.end(String(code)));
}

/** @param {number[]} marks */
async function end(marks) {
  await killAll(marks);
  for (const mark of marks) {
    const child = commands.get(mark);
    if (child?.pid && child.exitCode === null && child.signalCode === null) kill(-child.pid);
    commands.delete(mark);
  }
  await killAll(marks); // A process that was only just starting had no mark the first time.
}

/** @param {string} host @param {{ port: number, as: number | 'proxy' }} request @returns {Promise<number>} */
function listen(host, { port, as }) {
  const server = createServer({ allowHalfOpen: true, noDelay: true });
  server.on('connection', (socket) => splice(socket, open({ as })));
  return new Promise((resolve) => {
    server.on('error', () => resolve(0));
    server.listen(port, host, () => resolve(port));
  });
}

/** @param {Request} request @param {Duplex} stream */
async function serve(request, stream) {
  if (request.is === 'run') return run(request, stream);
  if (request.is === 'start') return start(request, stream);
  stream.resume();
  if (request.is === 'stderr') commands.get(request.mark)?.stderr?.pipe(stream);
  if (request.is === 'exit') reportExit(request.mark, stream);
  if (request.is === 'term') {
    const pid = commands.get(request.mark)?.pid;
    stream.end(pid && kill(-pid, 'SIGTERM') ? '1' : '0');
  }
  if (request.is === 'cpu') stream.end(String(cpuOf(request.mark)));
  if (request.is === 'memory') stream.end(String(memoryOf(request.marks, request.limit)));
  if (request.is === 'unlinked') stream.end(String(unlinkedBytesOf(request.marks)));
  if (request.is === 'kill') stream.end(await end(request.marks).then(() => '1'));
  if (request.is === 'listen') {
    const [port] = await Promise.all([listen('127.0.0.1', request), listen('::1', request)]);
    stream.end(String(port));
  }
}

// So that an agent's `pkill node` does not hit it.
process.title = 'executor';
const open = openChannel(process.stdin, process.stdout, (request, stream) =>
  serve(/** @type {Request} */ (request), stream),
);
const shutDown = () => end([...commands.keys()]).then(() => process.exit());
process.stdin.on('close', shutDown);
process.on('SIGTERM', shutDown).on('SIGINT', shutDown).on('SIGHUP', shutDown);
