import { redactor } from '../../sandbox/output/secrets.ts';
import { clip } from '../../text.ts';
import type { RunContext } from './workbench.ts';

const LONGEST_TEXT = 8000;

/** Redacts keys from a model's or a command's text, and bounds its length. */
export const sanitize = ({ environment }: RunContext, text: string, most = LONGEST_TEXT): string =>
  clip(redactor(environment)(text).trim(), most);
