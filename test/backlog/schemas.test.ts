import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jsonSchemas } from '../../scripts/json-schemas.mjs';
import { PlanFile } from '../../src/loop/schema/plan.ts';
import { Settings } from '../../src/loop/schema/settings.ts';

test('the JSON Schemas for editors are current', () => {
  for (const [name, text] of Object.entries(jsonSchemas({ Settings, PlanFile }))) {
    const published = readFileSync(new URL(`../../schemas/${name}`, import.meta.url), 'utf8');
    expect(published, `schemas/${name} is out of date. Run "npm run schemas"`).toBe(text);
  }
});
