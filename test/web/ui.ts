import { eventually } from '../harness/index.ts';

/** Runs `handoff ui` until the test ends. */
export async function runUi(project, ...args: string[]) {
  const command = project.cli('ui', ...args);
  let printed = '';
  for (const stream of [command.stdout, command.stderr]) stream.on('data', (text) => (printed += text));

  /** The link of that number, once it is printed. */
  const link = (number = 1) =>
    eventually(() => {
      const found = printed.match(/http:\S+(?=\n)/g)?.[number - 1];
      if (!found) throw new Error(`No link ${number} in: ${printed}`);
      return new URL(found);
    });
  return { command, link, origin: (await link()).origin, printed: () => printed };
}
