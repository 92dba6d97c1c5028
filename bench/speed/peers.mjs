// Other loop tools on the same backlog. They get a scripted `claude`, a home of their own, and no network.
import { existsSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { writeFiles } from '../shared/harness.mjs';
import { longestChains, scriptFor } from './backlogs.mjs';
import { assertDone, makeRepository } from './loops.mjs';
import { millisecondsOf } from './measures.mjs';

const TIMEOUT_MS = 600_000;
const SIZES = ['small', 'medium', 'large'];
const titleOf = (id) => `Do-item-${id}`;

const PEERS = [
  {
    name: 'ralphy-cli',
    program: 'ralphy',
    // ralphy has no dependencies, only groups that run in sequence. In each group, the largest items go first.
    tasks({ items }) {
      const depths = longestChains(items, () => 1);
      const tasks = items
        .map((item, index) => ({ ...item, depth: depths[index] }))
        .sort((a, b) => a.depth - b.depth || SIZES.indexOf(b.size) - SIZES.indexOf(a.size));
      return {
        tasks: tasks.map(({ id, depth }) => ({
          title: titleOf(id),
          completed: false,
          parallel_group: depth,
        })),
      };
    },
    args: (slots) => [
      '--json',
      'tasks.json',
      '--fast',
      '--no-browser',
      ...(slots > 1 ? ['--parallel', '--max-parallel', `${slots}`] : []),
    ],
  },
  {
    name: 'ralph-tui',
    program: 'ralph-tui',
    files: { '.ralph-tui/config.toml': 'configVersion = "2.1"\nautoCommit = true\n' },
    tasks: ({ items }) => ({
      name: 'Backlog',
      userStories: items.map(({ id, after, size }) => {
        return { id, title: titleOf(id), dependsOn: after, priority: 3 - SIZES.indexOf(size), passes: false };
      }),
    }),
    args: (slots) => [
      ...['run', '--prd', 'tasks.json', '--agent', 'claude', '--headless', '--no-setup', '--no-notify'],
      ...['--iterations', '0', '--delay', '0'],
      ...(slots > 1 ? ['--parallel', `${slots}`, '--direct-merge'] : ['--serial']),
    ],
  },
];

/** Finds the peers that npm installed in `folder`. Without a folder, looks on PATH. */
export async function installedPeers(folder) {
  const folders = folder ? [resolve(folder, 'node_modules/.bin')] : process.env.PATH.split(delimiter);
  const find = (program) => folders.map((each) => join(each, program)).find(existsSync);
  return PEERS.flatMap((peer) => {
    const path = find(peer.program);
    if (!path) console.error(`${peer.name} is not installed, and is left out.`);
    return path ? [{ ...peer, path, bun: find('bun') }] : [];
  });
}

/** A fake `claude`: does the item that the prompt names, commits, and reports success in Claude Code's format. */
const claudeFor = (backlog) => `#!/bin/sh
case $1 in --version) echo '2.1.0 (Claude Code)'; exit;; esac
prompt="$* $(cat)"
item=$(echo "$prompt" | sed -n 's/.*${titleOf('\\([A-Za-z0-9._-]*\\)')}.*/\\1/p' | head -n 1)
echo "$prompt" | { ${scriptFor(backlog)}; }
git add "$item.txt" && git commit --quiet --message "$item"
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"<promise>COMPLETE</promise>"}]}}'
echo '{"type":"result","subtype":"success","result":"<promise>COMPLETE</promise>","usage":{"input_tokens":1,"output_tokens":1}}'
`;

export async function timePeer(harness, peer, backlog) {
  const root = await makeRepository(harness, {
    ...peer.files,
    'tasks.json': JSON.stringify(peer.tasks(backlog), null, 2),
  });
  const home = await mkdtemp(join(harness.folder, 'peer-'));
  await writeFiles(home, { '.gitconfig': '[user]\nname = Peer\nemail = peer@example.com\n' });
  await writeFile(join(home, 'claude'), claudeFor(backlog), { mode: 0o755 });
  // The scripted `claude` comes first, so that no real one is found.
  const programs = [home, ...[peer.bun ?? peer.path, process.execPath].map(dirname), '/usr/bin', '/bin'];
  const env = { HOME: home, PATH: programs.join(delimiter) };
  const command = ['--map-root-user', '--net', peer.path, ...peer.args(backlog.slots)];
  const options = {
    cwd: root,
    env,
    extendEnv: false,
    stdin: 'ignore',
    timeout: TIMEOUT_MS,
    cancelSignal: harness.signal,
  };
  const ms = await millisecondsOf(() => execa('unshare', command, options));
  await assertDone(root, 'HEAD', backlog);
  return ms;
}
