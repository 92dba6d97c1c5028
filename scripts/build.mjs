// Compiles src/ to dist/, and bundles the workflows ahead of time so that a worker starts in under a second.
import { chmod, rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { execa } from 'execa';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

await rm(inProject('dist'), { recursive: true, force: true });
await execa('tsc', { cwd: inProject(''), preferLocal: true, stdio: 'inherit' });
await chmod(inProject('dist/cli/main.js'), 0o755);

const { code } = await bundleWorkflowCode({
  workflowsPath: inProject('dist/workflows/index.js'),
  logger: new DefaultLogger('WARN'),
});
await writeFile(inProject('dist/workflows.bundle.js'), code);
