// End-to-end tests tell stories through this one harness. Git, the shell, the Temporal server and the built service
// are real; only the agent is scripted.
//
//   test('a parked question holds up only its own item', async ({ project }) => {
//     const loop = await project.start({ A: asks('Which database?'), B: writes('b.txt') });
//     await loop.untilWaiting();
//     expect(await loop.states()).toEqual({ A: 'parked', B: 'done' });
//   });
//
// `project` is defined in project.ts and scripted-agent.ts, `loop` in loop.ts, and the agent's actions in scripts.ts.
// A test owns the process's variables while it runs, so these tests cannot be `concurrent`.
import { test as base } from 'vitest';
import { makeProject } from './project.ts';
import { assertBuilt } from './service.ts';

export { expect } from 'vitest';
export { eventually } from './scripted-agent.ts';
export * from './scripts.ts';

assertBuilt();

export const test = base.extend<{ project: ReturnType<typeof makeProject> }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern.
  project: async ({}, use) => {
    await using project = makeProject();
    await use(project);
  },
});
