// A loop starts from a commit. In an empty folder, or a repository with none, the owner is offered an empty one.

import { readdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { MayInstall } from '../../agents/acp/adapter.ts';
import { UserError } from '../../errors.ts';
import { type Checkout, findCheckout, initCheckout } from '../../repo/checkout/checkout.ts';
import { assertName } from '../names.ts';
import { preflight, requireCheckout } from './preflight.ts';

/** `hasFiles`: there are files of the owner's, which stay uncommitted, and which the loop will not see. */
export type InitOffer = { folder: string; isRepository: boolean; hasFiles: boolean };

type InitOptions = {
  cwd: string;
  from?: string;
  mayInit?: (offer: InitOffer) => Promise<boolean>;
  mayInstall?: MayInstall;
};

async function initOffer({ cwd, from }: InitOptions, checkout: Checkout | null): Promise<InitOffer | null> {
  if (checkout?.commit) return null;
  const folder = checkout?.root ?? cwd;
  const beside = ['.git', '.DS_Store', 'handoff.yaml', resolve(cwd, from ?? '.')].map((path) =>
    resolve(folder, path),
  );
  const hasFiles = (await readdir(folder)).some((name) => !beside.includes(resolve(folder, name)));
  // A folder with files and no repository is more likely the wrong folder than a new project.
  return checkout || !hasFiles ? { folder, isRepository: checkout !== null, hasFiles } : null;
}

/** Throws if no loop could start here, so that the owner does not type a goal in vain. */
export async function assertCanStart(cwd: string, name?: string, mayInstall?: MayInstall): Promise<void> {
  if (name !== undefined) assertName(name);
  const checkout = await findCheckout(cwd);
  const offer = await initOffer({ cwd }, checkout);
  await preflight(offer?.folder ?? (checkout ?? (await requireCheckout(cwd))).root, { mayInstall });
}

export async function checkoutToStartIn(options: InitOptions): Promise<Checkout> {
  const checkout = await findCheckout(options.cwd);
  const offer = options.mayInit && (await initOffer(options, checkout));
  if (!offer) return checkout ?? requireCheckout(options.cwd);

  await preflight(offer.folder, { mayInstall: options.mayInstall });
  if (!(await options.mayInit?.(offer))) {
    const lack = offer.isRepository ? 'has no commit yet' : 'is not a git repository';
    throw new UserError(
      `${offer.folder} ${lack}. Commit the files that the loop should start from, ` +
        'or add --yes to run "git init" and start from an empty commit.',
    );
  }
  await initCheckout(offer.folder);
  return requireCheckout(options.cwd);
}
