// Servers differ in the optional fields that they take. What one refuses is left out, and the call is made again.
import type { Received } from './client.ts';
import type { Effort } from './dialects/dialect.ts';
import type { ModelEndpoint } from './endpoint.ts';

/** `stream` comes last, since the word is in `stream_options` too. */
const OPTIONAL_FIELDS = ['prompt_cache_key', 'cache_control', 'stream_options', 'include', 'stream'];
const NEEDS_RESPONSES =
  /\b(use|only supported in)( the)? \W{0,2}(v1\/)?responses\b|chatCompletion operation does not work|tools.{0,80}not supported.{0,80}chat.completions/i;
const REASONS = /(^|\/)(gpt-([5-9]|\d\d)(?!.*-(chat|pro))|o[3-9])/i;

type Adaptations = { refusedFields: Set<string>; refusesEffort: boolean; onResponses: boolean };

/** Kept while the worker lives, so that only its first pass pays for the refusals. */
const learned = new Map<string, Adaptations>();

export function adaptationsFor({ baseUrl, api, model }: ModelEndpoint): Adaptations {
  const key = `${baseUrl} ${api} ${model}`;
  const known = learned.get(key) ?? { refusedFields: new Set(), refusesEffort: false, onResponses: false };
  learned.set(key, known);
  return known;
}

/** Left to themselves, some of these models do not reason at all. */
export function defaultEffort({ api, model }: ModelEndpoint): Effort | undefined {
  if (api === 'messages') return /claude-(?!3-[05]|3-[a-z])/i.test(model) ? 'high' : undefined;
  return REASONS.test(model) ? 'medium' : undefined;
}

export function withoutRefused({ refusedFields }: Adaptations, request: object): object {
  if (refusedFields.size === 0) return request;
  // Only `cache_control` is nested. A tool's parameter may have the name of one of the others.
  const kept = Object.entries(request).filter(([key]) => !refusedFields.has(key));
  const isMarker = (key: string) => key === 'cache_control' && refusedFields.has(key);
  return JSON.parse(
    JSON.stringify(Object.fromEntries(kept), (key, value) => (isMarker(key) ? undefined : value)),
  );
}

type Sent = { request: object; api: ModelEndpoint['api']; hasDefaultEffort: boolean };

/** Notes what the server refused. False if there is nothing to change, so that the refusal is for the owner. */
export function adapt(
  adaptations: Adaptations,
  { request, api, hasDefaultEffort }: Sent,
  refusal: Received,
): boolean {
  const { status, text } = refusal;
  if (api === 'chat' && NEEDS_RESPONSES.test(text)) {
    adaptations.onResponses = true;
    return true;
  }
  if (status !== 400 && status !== 422) return false;
  if (hasDefaultEffort && /reasoning|effort|thinking|output_config/i.test(text)) {
    adaptations.refusesEffort = true;
    return true;
  }
  const isSent = (field: string) => field in request || (field === 'cache_control' && hasMarkers(request));
  const field = OPTIONAL_FIELDS.find(
    (name) => isSent(name) && new RegExp(`\\b${name}(ing)?\\b`, 'i').test(text),
  );
  if (field) adaptations.refusedFields.add(field);
  if (field === 'stream') adaptations.refusedFields.add('stream_options');
  return field !== undefined;
}

const hasMarkers = (request: object) => JSON.stringify(request).includes('"cache_control":');
