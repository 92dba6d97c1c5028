import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { UserError } from '../../errors.ts';

/** A file's text, and the name to use in error messages. */
export type NamedText = { name: string; text: string };

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder, and a file is needed',
  EACCES: 'you have no permission to read it',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
};

/** Reading stops at the limit, so a huge file or an endless pipe is refused at once. */
export async function readSource(name: string, from: string | Readable, maxMegabytes: number) {
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of typeof from === 'string' ? createReadStream(from) : from) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxMegabytes * 2 ** 20) throw new Error(`it is over the limit of ${maxMegabytes} MB`);
    }
    const bytes = Buffer.concat(chunks);
    const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // Text saved from a terminal may contain colour codes.
    return { name, text: stripVTControlCharacters(text).replace(/\r\n?/g, '\n') };
  } catch (error) {
    const { code, message } = Object(error);
    throw new UserError(`Cannot read ${name}: ${REASONS[code] ?? message}.`, { cause: error });
  }
}
