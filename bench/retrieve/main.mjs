// How often `retrieve` names the file that a commit changed, given the commit's subject. Ranks by words alone.
import { execFileSync } from 'node:child_process';
import { program } from 'commander';
import { retrieve } from '../../dist/agents/builtin/tools/retrieve.js';
import { atLeast } from '../shared/options.mjs';
import { table } from '../shared/table.mjs';

const CODE = /\.(py|[jt]s|go|rs|java|c|cpp|h)$/;
const NOT_SOURCE = /test|(^|\/)(docs?|examples?|scripts?|bench\w*)\//i;

program
  .argument('<repositories...>')
  .option('--commits <count>', 'for each repository', atLeast(1), 100)
  .parse();

async function measure(repository) {
  const git = (args, input) =>
    execFileSync('git', ['-C', repository, ...args], { input, maxBuffer: 2 ** 30 });
  const log = git(['log', '--no-merges', '-3000', '--format=%x00%H %s', '--name-only', '--diff-filter=M']);
  const commits = String(log)
    .split('\0')
    .slice(1)
    .flatMap((entry) => {
      const [head, ...paths] = entry.trim().split(/\n+/);
      const sources = paths.filter((path) => CODE.test(path) && !NOT_SOURCE.test(path));
      const withTests = paths.some((path) => /test/i.test(path));
      return sources.length === 1 && withTests
        ? [{ id: head.slice(0, 40), subject: head.slice(41), path: sources[0] }]
        : [];
    })
    .slice(0, program.opts().commits);

  // The tree before all of them, so that no query finds its own change.
  const tree = String(git(['ls-tree', '-r', `${commits.at(-1).id}^`]));
  const files = [...tree.matchAll(/blob (\w+)\t(.+)/g)].map(([, blob, path]) => ({ blob, path }));
  async function texts(blobs, maxBytes) {
    const all = git(['cat-file', '--batch'], blobs.join('\n'));
    let at = 0;
    return new Map(
      blobs.flatMap((blob) => {
        const start = all.indexOf('\n', at) + 1;
        const size = Number(all.toString('utf8', at, start).split(' ')[2] ?? -1);
        const bytes = all.subarray(start, start + size);
        at = start + size + 1;
        return size < 0 || size > maxBytes || bytes.includes(0) ? [] : [[blob, String(bytes)]];
      }),
    );
  }
  const context = {
    engine: { files: async () => files, texts, indexFolder: repository },
    setup: { settings: { embeddingModel: 'none' } },
    ...{ mayRead: () => true, redact: String, signal: new AbortController().signal, maxChars: 30_000 },
  };

  const asked = commits.filter(({ path }) => files.some((file) => file.path === path));
  const results = [];
  for (const { subject, path } of asked) {
    const reply = await retrieve.use({ query: subject }, context);
    results.push({
      first: reply.startsWith(`${path}:`),
      named: reply.includes(`${path}:`),
      chars: reply.length,
    });
  }
  const mean = (key) => results.reduce((sum, result) => sum + Number(result[key]), 0) / results.length;
  const share = (key) => `${Math.round(100 * mean(key))}%`;
  return [repository, files.length, asked.length, share('first'), share('named'), Math.round(mean('chars'))];
}

const rows = [];
for (const repository of program.args) rows.push(await measure(repository));
console.log(
  table(['Repository', 'Files', 'Queries', 'File comes first', 'File is named', 'Characters'], rows),
);
