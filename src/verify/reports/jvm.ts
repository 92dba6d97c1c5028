// Maven and Gradle write a JUnit file for each test class, in each module's build folder.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

const BUILD_FILES = ['pom.xml', 'build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];
const REPORT = /(^|\/)(target\/(surefire|failsafe)-reports|build\/test-results\/[^/]+)\/TEST-[^/]*\.xml$/;
/** Outside build folders it is any that may hold a module, and inside them only the way to the reports. */
const WORTH_ENTERING =
  /^((?!(target|build|src|node_modules|vendor)\/)[^./][^/]*\/){0,6}(target\/(\w+-reports\/)?|build\/(test-results\/([^/]+\/)?)?)?$/;

/** The build stopped with modules or tests still to run. */
const STOPPED_EARLY =
  /^\[INFO\] .* SKIPPED$|^\[ERROR\] (COMPILATION ERROR|.*forked VM terminated|Failed to execute goal (?!\S*(surefire|failsafe)))|^Execution failed for task '\S*:(?!\w*[tT]est')\w+'|^> Process 'Gradle Test Executor|^> .*Compilation failed/;

/** Unless told to go on, Gradle does not test the other projects after one has failed. */
export const showsEarlyStop = (line: string, command: string): boolean =>
  STOPPED_EARLY.test(line) ||
  (/^Execution failed for task ':\S+:/.test(line) && !command.includes('--continue'));

export const mayRunJvm = (command: string, workspace: string): boolean =>
  /\b(mvn[wd]?|gradlew?)\b/.test(command) || BUILD_FILES.some((name) => existsSync(join(workspace, name)));

/** Paths from `root`. Links are not followed. */
export async function jvmReports(root: string, folder = ''): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  const found: string[] = [];
  for (const entry of entries) {
    const path = folder + entry.name;
    if (entry.isDirectory() && WORTH_ENTERING.test(`${path}/`))
      found.push(...(await jvmReports(root, `${path}/`)));
    else if (entry.isFile() && REPORT.test(path)) found.push(path);
  }
  return found.sort();
}
