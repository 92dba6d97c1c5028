// Temporal takes no payload over 2 MB. Large ones hold a plan, which is mostly repetition, and so are compressed.
// Smaller ones are left for the Temporal UI to show.
import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress, constants } from 'node:zlib';
import type { Payload, PayloadCodec } from '@temporalio/common';

const PACKED = 'handoff-packed';
const LARGEST_PLAIN = 50_000;
const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 4, [constants.BROTLI_PARAM_LGWIN]: 24 } };

async function pack(payload: Payload): Promise<Payload> {
  if (!payload.data || payload.data.length <= LARGEST_PLAIN) return payload;
  const data = await promisify(brotliCompress)(payload.data, QUICKLY);
  return { metadata: { ...payload.metadata, [PACKED]: Buffer.from('brotli') }, data };
}

async function unpack(payload: Payload): Promise<Payload> {
  const { [PACKED]: packed, ...metadata } = payload.metadata ?? {};
  return packed && payload.data
    ? { metadata, data: await promisify(brotliDecompress)(payload.data) }
    : payload;
}

export const compressionCodec: PayloadCodec = {
  encode: (payloads) => Promise.all(payloads.map(pack)),
  decode: (payloads) => Promise.all(payloads.map(unpack)),
};
