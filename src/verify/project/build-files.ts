// Which files and commands install or build a project.
import { basename } from 'node:path/posix';

const MANIFEST =
  /^(package\.json|pnpm-workspace\.yaml|deno\.jsonc?|Cargo\.toml|go\.(mod|work)|pyproject\.toml|setup\.(py|cfg)|Pipfile|.*(requirements|constraints).*\.(txt|in)|environment\.ya?ml|Gemfile|.*\.gemspec|composer\.json|pom\.xml|(build|settings)\.gradle(\.kts)?|libs\.versions\.toml|.*\.[cf]sproj|mix\.exs|pubspec\.yaml|Package\.swift|vcpkg\.json|conanfile\.(txt|py))$/;
const LOCKFILE =
  /^(.*\.(lock|lockb|lockfile)|.*[-.]lock\.(json|yaml)|npm-shrinkwrap\.json|go\.(work\.)?sum|Package\.resolved)$/;
const TOOL_SETTINGS =
  /^(\.(npmrc|yarnrc(\.yml)?|nvmrc|tool-versions|(node|python|ruby)-version)|rust-toolchain(\.toml)?)$/;
const BUILD_SCRIPT =
  /^((GNUm|M|m)akefile(\.am|\.in)?|.*\.(mk|cmake)|CMakeLists\.txt|meson\.build|BUILD(\.bazel)?|configure\.ac|tsconfig.*\.json|[Jj]ustfile|Rakefile)$/;

/** A file that lists dependencies. */
export function isManifest(path: string): boolean {
  return MANIFEST.test(basename(path)) || /(^|\/)requirements\/[^/]+\.(txt|in)$/.test(path);
}

/** A file that decides what a package manager installs. */
function isInstallInput(path: string): boolean {
  const isPatch = /(^|\/)patches\/.*\.patch$/.test(path);
  return isPatch || isManifest(path) || LOCKFILE.test(basename(path)) || TOOL_SETTINGS.test(basename(path));
}

/** A file that says how code is built, rather than what it does. */
export const isBuildFile = (path: string) => isInstallInput(path) || BUILD_SCRIPT.test(basename(path));

const BUILDS = [
  /\b(npm run|pnpm( run)?|yarn( run)?|bun run) (build|compile)\b|\btsc\b|\bcmake --build\b|\bninja\b|\bmeson compile\b/,
  /(^|[;&|]\s*)make( +(-j\S*|-C +\S+|all|build))* *($|[;&|])/,
  /\bpip3? install(?![^;&|]* (-e|--editable))[^;&|]* ['"]?\.(\[|['"]?\s*($|[;&|]))/,
];

/** A shell comment that the engine adds to a set-up which it has seen to install a copy of the project. */
export const COPIES_PROJECT = '\n# Installs a copy of the project.';

/** Such a set-up has every file as an input: without a rerun, the gates would test an earlier tree's code. */
export const buildsProject = (setup: string): boolean =>
  setup.includes(COPIES_PROJECT) || BUILDS.some((pattern) => pattern.test(setup));

/** Set-up's inputs are the manifests and lockfiles, the files that it names, and the Makefile if it calls make. */
export function inputMatcher(setup: string): (path: string) => boolean {
  const words = setup.split(/[\s=:,'"<>;&|()]+/).map((word) => word.replace(/^(\.\.?\/)+/, ''));
  const named = words.filter((word) => word !== '');
  if (named.includes('make')) named.push('Makefile', 'makefile', 'GNUmakefile');
  const isQuoted = (path: string) => setup.includes(`"${path}"`) || setup.includes(`'${path}'`);
  const isNamed = (path: string) => named.some((word) => path === word || path.endsWith(`/${word}`));
  return (path) => isInstallInput(path) || isQuoted(path) || isNamed(path);
}
