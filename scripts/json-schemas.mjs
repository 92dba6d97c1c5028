import { z } from 'zod';
import { PLAN, SETTINGS } from './schema-descriptions.mjs';

const LIKE_AGENT = ['reviewer', 'fallbackModels'];

/** The text of each file in schemas/, by its name. */
export const jsonSchemas = ({ Settings, PlanFile }) => ({
  'handoff.schema.json': render('Handoff settings', Settings, SETTINGS),
  'plan.schema.json': render('Handoff plan', PlanFile, PLAN),
});

function render(title, schema, descriptions) {
  const root = z.toJSONSchema(schema, { io: 'input', target: 'draft-07' });
  describe(root, [], descriptions);
  root.properties.$schema = { type: 'string', description: 'Where your editor finds this schema.' };
  return `${JSON.stringify({ title, ...root }, null, 2)}\n`;
}

function describe(node, path, descriptions) {
  for (const [key, value] of Object.entries(node.properties ?? {})) {
    const keys = [...(LIKE_AGENT.includes(path.at(-1)) ? ['agent'] : path), key];
    value.description = keys.map((_, at) => descriptions[keys.slice(at).join('.')]).find(Boolean);
    if (!value.description) {
      throw new Error(
        `Describe ${keys.join('.')} in scripts/schema-descriptions.mjs, and run "npm run schemas".`,
      );
    }
    describe(value, keys, descriptions);
  }
  for (const inner of [node.items, node.additionalProperties, ...(node.anyOf ?? [])])
    if (inner) describe(inner, path, descriptions);
}
