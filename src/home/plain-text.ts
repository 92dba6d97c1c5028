import { stripVTControlCharacters } from 'node:util';

/** Strips colours and control characters, with which untrusted text could control the owner's terminal. */
export const plain = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
