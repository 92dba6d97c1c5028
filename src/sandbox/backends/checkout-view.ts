// Shows the workspace at the checkout's path, for scripts and links that have that path written into them.

import { mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import { isWithin, realPathOf } from '../files/paths.ts';
import { arrangeMounts, innermost, type Mount, type MountPlan } from '../policy/mounts.ts';
import type { Policy } from '../policy/policy.ts';

/**
 * Fills `view` with links to the workspace's entries, and adds it to the mounts. Mounting the workspace itself would give
 * each file two real paths, and would need a mount point in the workspace for the owner's `.venv`. `refresh` links the
 * entries that have appeared since.
 */
export function viewAtCheckout({ paths }: Policy, plan: MountPlan, view: string) {
  const checkout = realPathOf(paths.checkout);
  const workspace = realPathOf(paths.workspace);
  const mounts = arrangeMounts(plan.mounts);
  const isGranted = /read|write/.test(innermost(mounts, checkout)?.access ?? '');
  const holdsOthers = [realPathOf(paths.home), workspace, '/tmp'].some((path) => isWithin(checkout, path));
  if (isGranted || holdsOthers) return { mounts, refresh() {} };

  const folders = new Set(['.']);
  const taken = new Set<string>();
  function reserve(path: string): string {
    const name = relative(checkout, path);
    for (let parent = dirname(name); parent !== '.'; parent = dirname(parent)) folders.add(parent);
    taken.add(name);
    mkdirSync(dirname(join(view, name)), { recursive: true });
    return join(view, name);
  }
  const others = mounts.filter(({ path }) => path !== checkout);
  const isDirectlyInside = (path: string) =>
    path !== checkout &&
    isWithin(checkout, path) &&
    !isWithin(checkout, innermost(others, dirname(path))?.path ?? '/');
  mkdirSync(view);
  for (const { path } of others.filter(({ path }) => isDirectlyInside(path))) {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) mkdirSync(reserve(path));
    else writeFileSync(reserve(path), '');
  }
  for (const [link, target] of plan.links) if (isDirectlyInside(link)) symlinkSync(target, reserve(link));

  function refresh(): void {
    for (const folder of folders) {
      const source = join(workspace, folder);
      // A command may have replaced the folder with a link to one that it cannot list.
      const names = realPathOf(source) === source ? unlessUnreadable(() => readdirSync(source)) : null;
      for (const name of (names ?? []).map((one) => join(folder, one))) {
        if (taken.has(name) || folders.has(name)) continue;
        taken.add(name);
        unlessUnreadable(() => symlinkSync(join(workspace, name), join(view, name)));
      }
    }
  }
  const own: Mount = { path: checkout, access: 'read', source: view };
  // With a source, a read-only mount inside the read-only view is not dropped as redundant.
  const kept = others.map((mount) =>
    isDirectlyInside(mount.path) ? { source: mount.path, ...mount } : mount,
  );
  return { mounts: [...kept, own], refresh };
}
