// A write that was refused leaves no trace but the words of the program that tried it.
import { relative } from 'node:path';

const REFUSED = /\bEROFS\b|\bEACCES\b|read-only file system|permission denied|operation not permitted/i;

/** Those of `folders` that `output` says a write to was refused. */
export function trespassedOn(
  workspace: string,
  folders: string[],
  command: string,
  output: string,
): string[] {
  const lines = folders.length > 0 ? output.split('\n').filter((line) => REFUSED.test(line)) : [];
  return folders.filter((folder) => {
    const path = relative(workspace, folder);
    const names = (text: string) =>
      [folder, path].some((name) =>
        text
          .split(name)
          .slice(1)
          .some((rest) => !/^[\w.-]/.test(rest)),
      );
    // After "cd ../lib", a program names only the file.
    return lines.some(names) || (lines.length > 0 && (command.match(/\bcd +\S+/g) ?? []).some(names));
  });
}
