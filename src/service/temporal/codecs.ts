// What is done to payloads on their way to and from Temporal: signing and compression.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress, constants } from 'node:zlib';
import type { Payload, PayloadCodec, SerializationContext } from '@temporalio/common';

// Others can write to the server, even to the embedded one, so payloads are signed. One is accepted only if it was
// signed with our key, for the workflow or activity that reads it. It is not encrypted, so the Temporal UI can
// still show it.
const SIGNATURE = 'handoff-signature';

/** Replaces a payload with a bad signature. Throwing would let one forged signal fail the workflow task for ever. */
const NULL: Payload = { metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from('null') };

/**
 * A Schedule's input is signed for its action's workflow id, to which the server appends each start time. The suffix is
 * stripped only from "schedule-" ids; otherwise a loop's input could be replayed to start a copy of it.
 */
const SCHEDULED_START = /^(schedule-.+)-\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;

export function signingCodec(key: Buffer): PayloadCodec {
  function signature({ metadata, data }: Payload, scope: string[]): Buffer {
    const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex');
    const fields = Object.entries(metadata ?? {}).map(([name, value]) => [name, hex(value)]);
    const hmac = createHmac('sha256', key).update(JSON.stringify([scope, fields.sort()]));
    // Whatever its type says, a payload from the wire has a plain array for empty data.
    return Buffer.from(hmac.update(data?.length ? data : '').digest('base64url'));
  }

  function verified({ metadata, data }: Payload, context?: SerializationContext): Payload {
    const { [SIGNATURE]: given, ...signedMetadata } = metadata ?? {};
    const payload = { metadata: signedMetadata, data };
    const matches = (scope: string[]) => {
      const expected = signature(payload, scope);
      return given?.length === expected.length && timingSafeEqual(given, expected);
    };
    const scheduledAs = context?.type === 'workflow' && SCHEDULED_START.exec(context.workflowId)?.[1];
    return matches(scopeOf(context)) || (scheduledAs && matches(['workflow', scheduledAs])) ? payload : NULL;
  }

  return {
    encode: async (payloads, context) =>
      payloads.map((payload) => ({
        ...payload,
        metadata: { ...payload.metadata, [SIGNATURE]: signature(payload, scopeOf(context)) },
      })),
    decode: async (payloads, context) => payloads.map((payload) => verified(payload, context)),
  };
}

function scopeOf(context?: SerializationContext): string[] {
  switch (context?.type) {
    case 'workflow':
      return ['workflow', context.workflowId];
    case 'activity':
      return ['activity', context.workflowId ?? '', context.activityId ?? ''];
    case 'nexus':
      return ['nexus', context.endpoint, context.service, context.operation];
    case undefined:
      return [];
  }
}

// Temporal takes no payload over 2 MB. Large ones hold a plan, which is mostly repetition, and so are compressed.
// Smaller ones are left for the Temporal UI to show.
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
  if (!packed || !payload.data) return payload;
  return { metadata, data: await promisify(brotliDecompress)(payload.data) };
}

export const compressionCodec: PayloadCodec = {
  encode: (payloads) => Promise.all(payloads.map(pack)),
  decode: (payloads) => Promise.all(payloads.map(unpack)),
};
