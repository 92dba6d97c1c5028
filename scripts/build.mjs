// Compiles src/ to dist/, and bundles the page of `handoff ui`, the workflows (so that a worker starts in under a
// second) and the command's entry (so that `--help` and `status` cost little more than starting Node).
import { cp, rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { execa } from 'execa';
import { build } from 'rolldown';
import { bundleEntry } from './bundle-entry.mjs';

// Temporal's bundler copies all of node:fs, and Node 24 then warns about a deprecated constant in it.
process.noDeprecation = true;

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

async function bundleWorkflows() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: inProject('dist/workflows/index.js'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(inProject('dist/workflows.bundle.js'), withoutSourceTexts(code));
}

/** The worker keeps several copies of the bundle's source map, and stack traces need only its positions. */
function withoutSourceTexts(bundle) {
  const start = bundle.lastIndexOf('base64,') + 'base64,'.length;
  const { sourcesContent: _texts, ...map } = JSON.parse(Buffer.from(bundle.slice(start), 'base64'));
  return bundle.slice(0, start) + Buffer.from(JSON.stringify(map)).toString('base64');
}

async function bundlePage() {
  await cp(inProject('src/web/page/static'), inProject('dist/web/page'), { recursive: true });
  await build({
    input: inProject('src/web/page/main.tsx'),
    tsconfig: inProject('src/web/page/tsconfig.json'),
    // The page shares labels and formatting with the terminal's views, but uses none of their Node imports.
    external: /^node:/,
    treeshake: { moduleSideEffects: false },
    output: { file: inProject('dist/web/page/page.js'), minify: true },
  });
}

await rm(inProject('dist'), { recursive: true, force: true });
await execa('tsc', { cwd: inProject(''), preferLocal: true, stdio: 'inherit' });
await Promise.all([bundleEntry(inProject('dist/cli')), bundleWorkflows(), bundlePage()]);
