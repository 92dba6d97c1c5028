import { inProject } from '../harness/service.ts';

/** Written by `npm run record:fixtures`. */
export const FIXTURES = {
  branches: inProject('test/fixtures/upgrades/branches.bundle'),
  folder: inProject('test/fixtures/upgrades/folder.json.gz'),
};
