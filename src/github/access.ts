// Who can cause work: only people with write access to the repository.
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { type GitHub, get, nullIfRefused } from './api.ts';

/** `association` is GitHub's author_association. A MEMBER or a COLLABORATOR may be able only to read. */
export type Author = { login: string; association?: string | undefined };

/** GitHub gives "write" for a maintainer too, and "read" for triage. */
const Permission = z.object({ permission: z.string() });

/** Their comments are passed over at every poll. Access is never remembered, since it may have been taken away. */
const refused = new LRUCache<string, true>({ max: 10_000, ttl: 60 * 60_000 });

/** Gives a test that asks about each person once. */
export function writeAccessIn(github: GitHub): (author: Author) => Promise<boolean> {
  const writers = new Set<string>();
  return async ({ login, association }) => {
    if (association === 'OWNER' || writers.has(login)) return true;
    const key = `${github.host}/${github.repository} ${login}`;
    // That leaves out bots, whose names end in "[bot]" or begin with "app/".
    if (!/^[\w-]+$/.test(login) || refused.has(key)) return false;
    // GitHub tells this only to somebody who can push, and answers others with 403.
    const found = await get(github, `collaborators/${login}/permission`, Permission).catch(
      nullIfRefused(403, 404),
    );
    if (found?.permission === 'admin' || found?.permission === 'write') writers.add(login);
    else refused.set(key, true);
    return writers.has(login);
  };
}
