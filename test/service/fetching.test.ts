import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { fetchArchive, fetchedProgram, fetchFromCondaForge, findOnPath } from '../../src/home/tools.ts';
import { findTemporal } from '../../src/service/temporal/binary.ts';

const systemPath = process.env.PATH;
let folder: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'handoff-tools-'));
  mkdirSync(join(folder, 'bin'));
  vi.stubEnv('XDG_CACHE_HOME', join(folder, 'cache'));
  vi.stubEnv('HANDOFF_TEMPORAL', undefined);
  vi.stubEnv('PATH', systemPath);
  return () => rmSync(folder, { recursive: true });
});

function program(name, script) {
  writeFileSync(join(folder, 'bin', name), `#!/bin/sh\nPATH='${systemPath}'\n${script}\n`, { mode: 0o755 });
  return join(folder, 'bin', name);
}

/** Leaves only this test's programs on PATH. `$5` is the prefix. */
function fakeConda(script = 'mkdir -p "$5/bin" && cp "$0" "$5/bin/temporal"') {
  vi.stubEnv('PATH', join(folder, 'bin'));
  return program('micromamba', `echo "$@" >> '${folder}/calls'\n${script}`);
}

async function release(serve = (response, bytes) => response.end(bytes)) {
  program('tool', 'echo hello');
  const { stdout: bytes } = await execa('tar', ['-czf', '-', '-C', join(folder, 'bin'), 'tool'], {
    encoding: 'buffer',
  });
  const archive = { url: '', sha256: createHash('sha256').update(bytes).digest('hex'), requests: 0 };
  const server = createServer((request, response) => {
    if (request.url === '/latest') return response.writeHead(302, { location: '/tool.tar.gz' }).end();
    return serve(response.setHeader('content-length', bytes.length), bytes, ++archive.requests);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  archive.url = `http://127.0.0.1:${server.address().port}/latest`;
  return archive;
}

test('three fetches at once download one archive, and show progress', async () => {
  const archive = await release();
  const lines = [];
  const paths = await Promise.all(
    [1, 2, 3].map(() => fetchArchive('tool=1', 'tool', archive, (line) => lines.push(line))),
  );

  expect(new Set(paths).size).toBe(1);
  expect((await execa(paths[0])).stdout).toBe('hello');
  expect(archive.requests).toBe(1);
  expect(lines).toContain('Fetched 100% of 1 MB');
});

test('an archive with the wrong checksum is not unpacked', async () => {
  const archive = { ...(await release()), sha256: '0'.repeat(64) };
  await expect(fetchArchive('tool=2', 'tool', archive)).rejects.toThrow(/checksum .* should be 0{64}/);
  expect(fetchedProgram('tool=2', 'tool')).toBeNull();
});

test('a download that is refused or cut short leaves no program, and the next one works', async () => {
  const archive = await release((response, bytes, request) => {
    if (request === 1) return response.writeHead(503).end(bytes);
    return request === 2
      ? response.write(bytes.subarray(0, 20), () => response.destroy())
      : response.end(bytes);
  });
  const fetchTool = () => fetchArchive('tool=3', 'tool', archive);

  await expect(fetchTool()).rejects.toThrow('status 503');
  await expect(fetchTool()).rejects.toThrow('Could not fetch tool=3');
  expect(fetchedProgram('tool=3', 'tool')).toBeNull();
  expect((await execa(await fetchTool())).stdout).toBe('hello');
});

test('the leftovers of a killed installer are not used', async () => {
  fakeConda('mkdir -p "$5/bin" && cp "$0" "$5/bin/tool" && kill -9 $$');
  await expect(fetchFromCondaForge('tool=4', 'tool')).rejects.toThrow('SIGKILL');
  expect(fetchedProgram('tool=4', 'tool')).toBeNull();
});

test('without a conda tool there is nothing to fetch with', async () => {
  vi.stubEnv('PATH', join(folder, 'bin'));
  expect(await fetchFromCondaForge('tool=5', 'tool')).toBeNull();
});

test('a relative entry of PATH supplies no program', () => {
  vi.stubEnv('PATH', 'node_modules/.bin');
  expect(findOnPath('vitest')).toBeNull();
});

test('the setting comes before PATH, and must name a program', async () => {
  fakeConda();
  const onPath = program('temporal', 'echo "temporal version 1.7.0 (Server 1.31.0, UI 2.49.1)"');
  expect(await findTemporal()).toBe(onPath);

  vi.stubEnv('HANDOFF_TEMPORAL', program('chosen', ''));
  expect(await findTemporal()).toBe(join(folder, 'bin/chosen'));

  vi.stubEnv('HANDOFF_TEMPORAL', folder);
  await expect(findTemporal()).rejects.toThrow('which is not a program');
});

test('an old Temporal on PATH is skipped for the pinned one, which is fetched once', async () => {
  const conda = fakeConda();
  const old = program('temporal', 'echo "temporal version 1.1.0 (Server 1.25.0, UI 2.30.3)"');

  const fetched = await findTemporal();
  rmSync(conda);

  expect(fetched).not.toBe(old);
  expect(await findTemporal()).toBe(fetched);
  expect(readFileSync(join(folder, 'calls'), 'utf8')).toMatch(
    /^create .* --override-channels --channel conda-forge temporalio-cli=1\.7\.0\n$/,
  );
});
