// For a global install from git or from a folder, npm runs the build without first installing what it needs.
import { existsSync } from 'node:fs';

if (!existsSync(new URL('../node_modules/typescript', import.meta.url))) {
  console.error(`Handoff cannot be built here, because npm has not installed its build tools.
From a clone, run:   npm ci && npm install --global .
From a git URL, run: npm install --global "./$(npm pack --silent git+URL)"`);
  process.exitCode = 1;
}
