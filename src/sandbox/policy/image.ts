import type { Settings } from '../../loop/schema/settings.ts';

/** Undefined unless commands run in a container. */
export const imageOf = (sandbox: Settings['sandbox']) =>
  typeof sandbox === 'string' ? undefined : sandbox.image;
