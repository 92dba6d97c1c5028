import { stripVTControlCharacters } from 'node:util';

/** With no colours or control characters, by which a model, a program or a file could drive the owner's terminal. */
export const plain = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
