// Writes schemas/ from the compiled zod schemas.
import { writeFile } from 'node:fs/promises';
import { PlanFile } from '../dist/loop/schema/plan.js';
import { Settings } from '../dist/loop/schema/settings.js';
import { jsonSchemas } from './json-schemas.mjs';

for (const [name, text] of Object.entries(jsonSchemas({ Settings, PlanFile })))
  await writeFile(new URL(`../schemas/${name}`, import.meta.url), text);
