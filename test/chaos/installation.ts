import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { temporaryFolder } from '../harness/git.ts';
import { inProject } from '../harness/service.ts';

/** A second copy of the built Handoff, which stands in for the version before an upgrade. */
export function olderInstallation() {
  const root = temporaryFolder();
  for (const name of ['dist', 'package.json']) cpSync(inProject(name), join(root, name), { recursive: true });
  for (const name of ['node_modules', 'prompts', 'src']) symlinkSync(inProject(name), join(root, name));
  return {
    workflowBundle: join(root, 'dist/workflows.bundle.js'),
    start: (cwd: string, plan: string) =>
      execa(
        process.execPath,
        [join(root, 'dist/cli/main.js'), 'start', '--from', plan, '--name', 'story', '-yd'],
        { cwd },
      ),
  };
}
