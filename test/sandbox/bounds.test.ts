import { existsSync, statSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { runaways, startWorker, test } from './machine.ts';

const SOON = { timeout: 60_000 };
const spin = (ms) => `node -e 'while (process.cpuUsage().user + process.cpuUsage().system < ${ms}e3);'`;

describe.each(['auto', 'none'])('with sandbox: %s', (sandbox) => {
  test('a command gets its input, and gives its output in order and its exit code', async ({ machine }) => {
    const shell = await machine.shell({ sandbox });
    const ran = await shell.run('cat /dev/stdin; echo two > /dev/stderr; printf "é$X"; exit 3', {
      stdin: 'one\n',
      env: { X: '$(not run)' },
    });
    expect(ran).toMatchObject({ end: 'exit', exitCode: 3, output: 'one\ntwo\né$(not run)', refusals: [] });
    expect(await shell.run('true', { stdin: 'x'.repeat(3e6) })).toMatchObject({ exitCode: 0 });
    expect(await shell.run('wc -c', { stdin: 'x'.repeat(3e6) })).toMatchObject({ output: '3000000\n' });
  });

  test('nothing waits for a person', async ({ machine }) => {
    const shell = await machine.shell({ sandbox });
    const ran = await shell.run(`read -r line || echo no input; (: < /dev/tty) 2>/dev/null || echo no terminal
      git init -q . && git -c user.name=a -c user.email=a@b commit --allow-empty 2>&1 | grep -o 'empty commit message'`);
    expect(ran.output).toBe('no input\nno terminal\nempty commit message\n');
  });

  test('what a command leaves running lives until the shell closes, and no longer', async ({ machine }) => {
    const shell = await machine.shell({ sandbox });
    const left = runaways();
    expect(await shell.run(`${left.start}; echo done`)).toMatchObject({ exitCode: 0, output: 'done\n' });
    await expect.poll(left.count, SOON).toBe(3);
    await shell.close();
    expect(await left.count()).toBe(0);
    expect(existsSync(shell.temp)).toBe(false);
    await expect(shell.run('true')).rejects.toThrow('closed');
  });

  test('a timeout ends one command and all it started, keeps its output, and spares others', async ({
    machine,
  }) => {
    const shell = await machine.shell({ sandbox });
    const [spared, ended] = [runaways(), runaways()];
    await shell.run(spared.start);
    await expect.poll(spared.count, SOON).toBe(3);
    const ran = await shell.run(`echo begun; ${ended.start}; sleep 600`, { timeoutMs: 5000 });
    expect(ran).toMatchObject({ end: 'timeout', exitCode: null, output: 'begun\n' });
    expect([await spared.count(), await ended.count()]).toEqual([3, 0]);
  });

  test('an abort ends everything before it rejects with its reason', async ({ machine }) => {
    const shell = await machine.shell({ sandbox });
    const left = runaways();
    const pause = new AbortController();
    const running = shell.run(`${left.start}; sleep 600`, { signal: pause.signal });
    await expect.poll(left.count, SOON).toBe(3);
    pause.abort('paused');
    await expect(running).rejects.toBe('paused');
    expect(await left.count()).toBe(0);
  });

  test('nothing outlives a worker that is killed', async ({ machine }) => {
    const left = runaways();
    const worker = startWorker(machine.options({ sandbox }), `${left.start}; sleep 600`);
    await expect.poll(left.count, SOON).toBe(3);
    worker.kill('SIGKILL');
    await expect.poll(left.count, SOON).toBe(0);
  });

  test('silence is idleness only when no child is busy', async ({ machine }) => {
    const shell = await machine.shell({ sandbox });
    const commands = [
      'sleep 600',
      `sh -c "node -e 'for (const end = Date.now() + 6000; Date.now() < end; );'; true"`,
      'for i in $(seq 12); do echo; sleep 0.5; done',
    ];
    const [asleep, busy, talking] = await Promise.all(
      commands.map((command) => shell.run(command, { idleMs: 3000 })),
    );
    expect([asleep.end, busy.end, talking.end]).toEqual(['idle', 'exit', 'exit']);
  });

  test('CPU time counts children once, whether they ended or were left running', async ({ machine }) => {
    const shell = await machine.shell({ sandbox });
    // Waits on a pipe, because polling would use more CPU the busier the machine is.
    const daemon = `mkfifo spun; (setsid sh -c "${spin(200)}; echo > spun; sleep 600" &); read -r _ < spun`;
    const { cpuMs } = await shell.run(`${spin(200)}; ${daemon}`);
    expect(cpuMs).toBeGreaterThan(340);
    expect(cpuMs).toBeLessThan(590);
    expect((await shell.run('sleep 0.2')).cpuMs).toBeLessThan(60);
  });

  test('commands that run together have different slots', async ({ machine }) => {
    const [one, other] = [await machine.shell({ sandbox }), await machine.shell({ sandbox })];
    const meet =
      'touch "slot$HANDOFF_SLOT"; until [ $(ls slot* | wc -l) = 3 ]; do sleep 0.02; done; echo $HANDOFF_SLOT';
    const slots = await Promise.all([one, one, other].map((shell) => shell.run(meet)));
    expect(slots.map(({ output }) => Number(output)).sort()).toEqual([1, 2, 3]);
  });

  test('a command that ends its own process group still reports', async ({ machine }) => {
    const shell = await machine.shell({ sandbox });
    expect(await shell.run("trap 'kill 0' EXIT; echo out")).toMatchObject({ exitCode: 143, output: 'out\n' });
  });

  test("the shell itself needs nothing from the owner's PATH", async ({ machine }) => {
    machine.write(machine.root, { 'bin/cat': '#!/bin/sh\necho meow' });
    const shell = await machine.shell({ sandbox, environment: { PATH: `${machine.root}/bin` } });
    expect((await shell.run('read -r word; echo $word', { stdin: 'heard\n' })).output).toBe('heard\n');
  });

  test('a command that cannot start says so', async ({ machine }) => {
    const shell = await machine.shell({ sandbox });
    for (const command of ['echo \0', `echo ${'x'.repeat(3e6)}`]) {
      const { exitCode, output } = await shell.run(command);
      expect([exitCode, output]).toEqual([126, expect.stringContaining('could not start')]);
    }
  });
});

test('a flood of output leaves its head and tail, a capped log, and flat memory', async ({ machine }) => {
  const flood = 'echo first; yes "é and more and more and more" | head -c 400000000; echo last';
  const report = 'console.log(JSON.stringify({ ...ran, peakKb: process.resourceUsage().maxRSS }))';
  const ran = JSON.parse((await startWorker(machine.options(), flood, report)).stdout);
  expect(ran.output).toMatch(/^first\n[^\uFFFD]*\[… 3999\d{5} bytes left out …\][^\uFFFD]*last\n$/);
  expect(Buffer.byteLength(ran.output)).toBeLessThan(64_000);
  expect(statSync(`${machine.workspace}.log`).size).toBeLessThan(8_001_000);
  expect(ran.peakKb).toBeLessThan(250_000);
});

test('a sandbox that dies under a command is replaced for the next', async ({ machine }) => {
  const shell = await machine.shell();
  const executor = '$(ps -o ppid= -p $(ps -o sid= -p $$))';
  expect(await shell.run(`kill -9 ${executor}; sleep 600`)).toMatchObject({ end: 'exit', exitCode: 137 });
  expect(await shell.run('echo again')).toMatchObject({ exitCode: 0, output: 'again\n' });
});
