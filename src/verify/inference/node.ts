// npm, pnpm, Yarn and Bun, with their workspaces.
import { dirname } from 'node:path/posix';
import picomatch from 'picomatch/posix.js';
import { jsonTable, leavesOf, scriptsIn, tableAt, yamlTable } from '../project/formats.ts';
import type { Ecosystem, Project } from './project.ts';

/** `inMembers` runs a script in each member of a workspace that has it. */
type PackageManager = { name: string; install: string; inMembers(script: string): string };

const npmInMembers = (script: string) => `npm run ${script} --workspaces --if-present`;

function managerOf({ has, text }: Project): PackageManager {
  const [declared, version = ''] = String(jsonTable(text('package.json')).packageManager).split('@');
  const install = (name: string, frozen: string, ...lockfiles: string[]) =>
    lockfiles.some(has) ? `${name} install ${frozen}` : declared === name && `${name} install`;

  const pnpm =
    install('pnpm', '--frozen-lockfile', 'pnpm-lock.yaml') || (has('pnpm-workspace.yaml') && 'pnpm install');
  if (pnpm)
    return { name: 'pnpm', install: pnpm, inMembers: (script) => `pnpm -r --if-present run ${script}` };

  const isBerry = has('.yarnrc.yml') || (declared === 'yarn' && Number.parseInt(version, 10) > 1);
  const yarn = install('yarn', isBerry ? '--immutable' : '--frozen-lockfile', 'yarn.lock');
  // Yarn 1 fails on a member that lacks the script.
  const inMembers = isBerry ? (script: string) => `yarn workspaces foreach -At run ${script}` : npmInMembers;
  if (yarn) return { name: 'yarn', install: yarn, inMembers };

  const bun = install('bun', '--frozen-lockfile', 'bun.lock', 'bun.lockb');
  if (bun) return { name: 'bun', install: bun, inMembers: (script) => `bun run --filter '*' ${script}` };

  const isLocked = has('package-lock.json') || has('npm-shrinkwrap.json');
  return {
    name: 'npm',
    install: isLocked ? 'npm ci' : 'npm install --no-package-lock',
    inMembers: npmInMembers,
  };
}

/** The folders of the workspace's members. */
function membersOf({ paths, text }: Project): string[] {
  const { workspaces } = jsonTable(text('package.json'));
  const listed = [
    Array.isArray(workspaces) ? workspaces : tableAt(workspaces).packages,
    yamlTable(text('pnpm-workspace.yaml')).packages,
  ];
  const globs = leavesOf(listed)
    .map((glob) => glob.replace(/^(!?)\.\//, '$1').replace(/\/$/, ''))
    .filter(Boolean);
  const ignore = globs.flatMap((glob) => (glob.startsWith('!') ? [glob.slice(1)] : []));
  const isMember = picomatch(
    globs.filter((glob) => !glob.startsWith('!')),
    { ignore },
  );
  return paths.flatMap((path) =>
    path.endsWith('/package.json') && isMember(dirname(path)) ? [dirname(path)] : [],
  );
}

/** Commands that run the members' scripts, and runners that find every member's tests by themselves. */
const REACHES_MEMBERS =
  /\b(workspaces?|turbo|lerna|nx|moon|rush|wireit|jest|vitest|run-[sp]|npm-run-all)\b| (-r|-w|-ws|-F|--recursive|--filter)\b|\bnode --test *$/;

/** Whether the root's test script, or one that it calls, seems to test the members too. */
function testsMembers(scripts: Map<string, string>, folders: string[]): boolean {
  const called = new Set(['test']);
  for (const name of called)
    for (const word of scripts.get(name)?.split(/[\s;&|"']+/) ?? []) if (scripts.has(word)) called.add(word);
  const commands = [...called].map((name) => scripts.get(name) ?? '');
  const named = new Set(commands.flatMap((command) => command.split(/[\s"'/]+/)));
  return (
    commands.some((command) => REACHES_MEMBERS.test(command)) ||
    folders.some((folder) => named.has(folder.split('/')[0] ?? ''))
  );
}

export const node: Ecosystem = {
  manifests: ['package.json', 'pnpm-workspace.yaml'],
  covers: (project, folder) => membersOf(project).includes(folder),
  checks(project) {
    const manifest = jsonTable(project.text('package.json'));
    const manager = managerOf(project);
    const own = scriptsIn(project.text('package.json'));
    const folders = membersOf(project);
    const members = folders.map((folder) => scriptsIn(project.text(`${folder}/package.json`)));
    const gates = ['build', 'typecheck', 'type-check', 'lint', 'test'].flatMap((name) => {
      if (own.get(name)) return [[name, `${manager.name} run ${name}`]];
      return members.some((scripts) => scripts.get(name)) ? [[name, manager.inMembers(name)]] : [];
    });
    if (own.get('test') && members.some((scripts) => scripts.get('test')) && !testsMembers(own, folders))
      gates.push(['workspaces test', manager.inMembers('test')]);
    const packages = { ...tableAt(manifest.dependencies), ...tableAt(manifest.devDependencies) };
    const needsInstall =
      Object.keys(packages).length + members.length > 0 || !manager.install.includes('--no-package-lock');
    return { setup: needsInstall ? manager.install : null, gates: Object.fromEntries(gates) };
  },
};
