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
export function isInstallInput(path: string): boolean {
  const name = basename(path);
  return (
    isManifest(path) ||
    LOCKFILE.test(name) ||
    TOOL_SETTINGS.test(name) ||
    /(^|\/)patches\/.*\.patch$/.test(path)
  );
}

/** A file that says how code is built, rather than what it does. */
export function isBuildFile(path: string): boolean {
  return isInstallInput(path) || BUILD_SCRIPT.test(basename(path));
}
