// Go's cache misses two kinds of change, either of which could pass a gate that a clean build fails.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { dirname } from 'node:path/posix';
import { fingerprint } from '../../home/hash.ts';
import { listFiles } from '../../repo/files.ts';
import type { Workbench } from '../workbench/workbench.ts';

/** What goes before a gate's command. It is set in the shell, which alone knows what flags Go has been given. */
export async function goCacheGuard({ context, workspace }: Workbench, tree: string, command: string) {
  // A cached test result does not depend on the files that the test's subprocesses read.
  const uncached = 'export GOFLAGS="$GOFLAGS -count=1"; ';
  if (!/\bgo\b/.test(command) && !existsSync(join(workspace.path, 'go.mod'))) return uncached;
  // A cgo package is not rebuilt when a file that it includes from another folder changes.
  const files = await listFiles(context.repo, tree);
  const packages = new Set(files.flatMap(({ path }) => (path.endsWith('.go') ? dirname(path) : [])));
  const included = files.filter(
    ({ path }) => /\.[ch](pp|c|h|xx)?$/.test(path) && !packages.has(dirname(path)),
  );
  if (included.length === 0) return uncached;
  return `${uncached}export CGO_CPPFLAGS="$CGO_CPPFLAGS -DHANDOFF_SOURCES_${fingerprint(included)}"; `;
}
