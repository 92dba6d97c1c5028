// Writes schemas/ from the compiled zod schemas.
import { writeFile } from 'node:fs/promises';
import { jsonSchemas } from './json-schemas.mjs';

const inProject = (path) => new URL(`../${path}`, import.meta.url);
const { PlanFile } = await import(inProject('dist/loop/schema/plan.js'));
const { Settings } = await import(inProject('dist/loop/schema/settings.js'));

for (const [name, text] of Object.entries(jsonSchemas({ Settings, PlanFile })))
  await writeFile(inProject(`schemas/${name}`), text);
