// Compiles src/ to dist/, and makes two bundles ahead of time: the workflows, so that a worker starts in under a
// second, and the command's entry, so that `--help` and `status` cost little more than Node's own start.
import { chmod, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { execa } from 'execa';
import { build } from 'rolldown';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const ENTRY = inProject('dist/cli/handoff.cjs');
const QUICK_COMMANDS = ['status', 'list', 'questions'].map((name) => `./commands/${name}.js`);

/** Whatever else is loaded on demand stays out of the entry, and comes from the compiled files. */
const leaveTheRest = {
  name: 'leave-the-rest',
  resolveDynamicImport(source, importer) {
    if (QUICK_COMMANDS.includes(source)) return null;
    const path = relative(dirname(ENTRY), resolve(dirname(importer), source));
    return { id: source.startsWith('.') ? `./${path}` : source, external: true };
  },
};

// One CommonJS file: Node's loader of ES modules alone would take most of the time allowed.
async function bundleEntry() {
  await build({
    input: inProject('dist/cli/main.js'),
    platform: 'node',
    external: ['fs-native-extensions'],
    plugins: [leaveTheRest],
    output: {
      format: 'cjs',
      dir: dirname(ENTRY),
      entryFileNames: basename(ENTRY),
      codeSplitting: false,
      minify: true,
    },
  });
  await chmod(ENTRY, 0o755);
}

async function bundleWorkflows() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: inProject('dist/workflows/index.js'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(inProject('dist/workflows.bundle.js'), code);
}

await rm(inProject('dist'), { recursive: true, force: true });
await execa('tsc', { cwd: inProject(''), preferLocal: true, stdio: 'inherit' });
await Promise.all([bundleEntry(), bundleWorkflows()]);
