// The `handoff` program: cli/main.js and the commands that must be instant, as CommonJS. Node's loader of ES modules
// alone would take most of their time. Every other command is loaded from the compiled files, when it runs.
import { chmod } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { build } from 'rolldown';

const QUICK_COMMANDS = ['status', 'list', 'questions'].map((name) => `./commands/${name}.js`);

/** What two libraries would load, and what they get in its place. */
const SHORTCUTS = [
  // Only for subcommands that are programs of their own, of which there are none.
  { importer: 'commander', source: 'node:child_process', code: '' },
  // Its search for the addon takes ten times as long as loading it.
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

const takeShortcuts = {
  name: 'take-shortcuts',
  resolveId(source, importer = '') {
    const index = SHORTCUTS.findIndex(
      (cut) => cut.source === source && importer.includes(`/${cut.importer}/`),
    );
    return index < 0 ? null : `\0shortcut-${index}.cjs`;
  },
  load: (id) => SHORTCUTS[/^\0shortcut-(\d+)/.exec(id)?.[1]]?.code ?? null,
};

const leaveTheRest = (folder) => ({
  name: 'leave-the-rest',
  resolveDynamicImport(source, importer) {
    if (QUICK_COMMANDS.includes(source)) return null;
    const path = relative(folder, resolve(dirname(importer), source));
    return { id: source.startsWith('.') ? `./${path}` : source, external: true };
  },
});

export async function bundleEntry(folder) {
  await build({
    input: join(folder, 'main.js'),
    platform: 'node',
    plugins: [takeShortcuts, leaveTheRest(folder)],
    treeshake: { moduleSideEffects: false },
    output: {
      format: 'cjs',
      dir: folder,
      entryFileNames: 'handoff.cjs',
      chunkFileNames: 'quick-[name].cjs',
      minify: true,
    },
  });
  await chmod(join(folder, 'handoff.cjs'), 0o755);
}
