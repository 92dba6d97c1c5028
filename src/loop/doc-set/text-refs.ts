// The stored texts that a loop refers to. They are found by its schema, so that no new field can be forgotten.
import { z } from 'zod';
import { TEXTS } from '../schema/fields.ts';
import { Loop, type Topic } from '../schema/loop.ts';

type Finder = (value: unknown) => string[];

/** Null where the schema has no place for a text, so that most of a large loop is never visited. */
function finderOf(schema: z.core.$ZodType): Finder | null {
  if (TEXTS.has(schema)) return (value) => (typeof value === 'string' ? [value] : []);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return finderOf(schema.unwrap());
  if (schema instanceof z.ZodArray || schema instanceof z.ZodRecord) {
    const find = finderOf(schema instanceof z.ZodArray ? schema.element : schema.valueType);
    return find && ((value) => Object.values(value ?? {}).flatMap(find));
  }
  if (schema instanceof z.ZodDiscriminatedUnion) {
    const byTag = new Map(schema.options.map((option) => [Object(option).shape.is.value, finderOf(option)]));
    return (value) => byTag.get(Object(value).is)?.(value) ?? [];
  }
  const fields = Object.entries(schema instanceof z.ZodObject ? schema.shape : {}).flatMap(([key, field]) => {
    const find = finderOf(field);
    return find ? [{ key, find }] : [];
  });
  return fields.length > 0
    ? (value) => (value ? fields.flatMap(({ key, find }) => find(Object(value)[key])) : [])
    : null;
}

const inLoop = finderOf(Loop);
const inTopic = finderOf(Loop.shape.questions.element.shape.topic);

export const textsOf = (loop: Loop): string[] => [...new Set(inLoop?.(loop))];
export const textsOfTopic = (topic: Topic): string[] => inTopic?.(topic) ?? [];
