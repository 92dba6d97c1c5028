// What cli/handoff.cjs runs: cli/main.js and the commands that must be instant, as one precompiled script. Node's
// loader of ES modules alone would take most of their time. Every other command is imported when it runs.
import { chmod, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'rolldown';

const QUICK_COMMANDS = './commands/read-only.js';

/** Slow imports of two libraries, and the code that replaces each. */
const STUBS = [
  // Commander needs it only for subcommands that are separate executables, and Handoff has none.
  { importer: 'commander', source: 'node:child_process', code: '' },
  // The library's search for its native addon takes ten times as long as loading the addon.
  {
    importer: 'fs-native-extensions',
    source: './binding',
    code: `
      const path = require('node:path');
      const folder = path.dirname(require.resolve('fs-native-extensions'));
      const host = process.platform + '-' + process.arch;
      module.exports = require(path.join(folder, 'prebuilds', host, 'fs-native-extensions.node'));`,
  },
];

const stubSlowImports = {
  name: 'stub-slow-imports',
  resolveId(source, importer = '') {
    const index = STUBS.findIndex(
      (stub) => stub.source === source && importer.includes(`/${stub.importer}/`),
    );
    return index < 0 ? null : `\0stub-${index}.cjs`;
  },
  load: (id) => STUBS[/^\0stub-(\d+)/.exec(id)?.[1]]?.code ?? null,
};

const keepOtherCommandsExternal = (folder) => ({
  name: 'keep-other-commands-external',
  resolveDynamicImport(source, importer) {
    if (source === QUICK_COMMANDS) return null;
    const path = relative(folder, resolve(dirname(importer), source));
    return { id: source.startsWith('.') ? `./${path}` : source, external: true };
  },
});

/** Compiles every function now, and not at its first call. */
function codeCacheOf(code) {
  setFlagsFromString('--no-lazy');
  const script = new Script(code);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

export async function bundleEntry(folder) {
  const { output } = await build({
    input: join(folder, 'main.js'),
    platform: 'node',
    plugins: [stubSlowImports, keepOtherCommandsExternal(folder)],
    treeshake: { moduleSideEffects: false },
    write: false,
    output: { format: 'cjs', codeSplitting: false, minify: true },
  });
  const body = output[0].code.replaceAll(/\bimport\(/g, 'importFile(');
  const code = `(function (require, __filename, importFile) {${body}\n})`;
  await writeFile(join(folder, 'quick.js'), code);
  await writeFile(join(folder, 'quick.cache'), codeCacheOf(code));
  await chmod(join(folder, 'handoff.cjs'), 0o755);
}
