// Go, Cargo, Maven, Gradle, CMake and Meson. Their builds fetch what they need, so they have no set-up.

import { z } from 'zod';
import type { Gates } from '../../loop/schema/settings.ts';
import { shellQuote } from '../../text.ts';
import { jsonTable } from '../project/formats.ts';
import type { Ecosystem, Project } from './project.ts';

const running = (gates: Gates) => ({ setup: null, gates });

const go: Ecosystem = {
  manifests: ['go.work', 'go.mod'],
  covers: ({ has }) => has('go.work'),
  checks({ has }) {
    // "./..." stops at the edge of a module.
    const packages = has('go.work') ? `$(go list -m -f '{{.Path}}/...')` : './...';
    return running({ vet: `go vet ${packages}`, test: `go test -json ${packages}` });
  },
};

const cargo: Ecosystem = {
  manifests: ['Cargo.toml'],
  covers: ({ text }) => /^\[workspace[\].]/m.test(text('Cargo.toml')),
  checks: () => running({ test: 'cargo test --workspace --no-fail-fast' }),
};

// Both test every module below them.
const maven: Ecosystem = {
  manifests: ['pom.xml'],
  checks: ({ has, canRun }) =>
    running({ test: `${has('mvnw') && !canRun('mvn') ? './mvnw' : 'mvn'} -B test` }),
};

const gradle: Ecosystem = {
  manifests: ['gradlew', 'settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts'],
  // A project with both builds has one set of tests.
  checks: ({ has }) =>
    has('pom.xml') ? null : running({ test: `${has('gradlew') ? './gradlew' : 'gradle'} test --continue` }),
};

const Presets = z
  .array(
    z.object({ name: z.string(), hidden: z.boolean().optional(), configurePreset: z.string().optional() }),
  )
  .catch([]);

const FOR_ANOTHER_SYSTEM = new RegExp(
  `win|msvc|vs\\d|android|ios|wasm|emscripten|${process.platform === 'darwin' ? 'linux' : 'mac|osx|xcode|darwin'}`,
  'i',
);
/** Best first. */
const PREFERRED_PRESETS = [/^(default|dev)$/i, /^(debug|tests?)$/i, /debug|dev/i, /./];

/** The commands of a test preset that has a build preset, and seems to be for this system. */
function byPresets({ text }: Project): string[] | null {
  const file = jsonTable(text('CMakePresets.json'));
  const usable = (key: string) =>
    Presets.parse(file[key]).filter(({ name, hidden }) => !hidden && !FOR_ANOTHER_SYSTEM.test(name));
  const choices = usable('testPresets').flatMap(({ name, configurePreset = name }) => {
    const build = usable('buildPresets').find(
      (preset) => (preset.configurePreset ?? preset.name) === configurePreset,
    );
    return build ? [[configurePreset, build.name, name]] : [];
  });
  const [best] = PREFERRED_PRESETS.flatMap((pattern) => choices.filter(([name = '']) => pattern.test(name)));
  return best?.map((name) => `--preset ${shellQuote(name)}`) ?? null;
}

/** Many projects build their tests only when asked to. */
const TESTS_OPTION =
  /^\s*option\s*\(\s*((?:\w+?_)??(?:(?:BUILD|ENABLE|WITH)_)?(?:UNIT_?)?TEST(?:S|ING)?)\s+"[^"]*"\s*(?:OFF|FALSE|NO|0)?\s*\)/gim;
const NOT_UNIT_TESTS = /FUZZ|BENCH|PERF|CUDA|EXTRA|INTEGRATION|NETWORK|ONLINE|DISABLE|SKIP|NO_/i;

const buildFolder = ({ paths }: Project) =>
  paths.some((path) => /^build(\/|$)/i.test(path)) ? 'build-tests' : 'build';

const cmake: Ecosystem = {
  manifests: ['CMakeLists.txt'],
  checks(project) {
    const options = [...project.text('CMakeLists.txt').matchAll(TESTS_OPTION)].map(([, name = '']) => name);
    const switches = options.filter((name) => !NOT_UNIT_TESTS.test(name)).map((name) => ` -D${name}=ON`);
    const folder = buildFolder(project);
    const [configure, build, test] = byPresets(project) ?? [
      `-B ${folder}${switches.join('')}`,
      folder,
      `--test-dir ${folder}`,
    ];
    const ctest = `ctest ${test} --output-on-failure --output-junit "$HANDOFF_JUNIT"`;
    return running({
      test: `cmake ${configure} && cmake --build ${build} -j "$(getconf _NPROCESSORS_ONLN)" && ${ctest}`,
    });
  },
};

const meson: Ecosystem = {
  manifests: ['meson.build'],
  checks(project) {
    const folder = buildFolder(project);
    return project.has('CMakeLists.txt')
      ? null
      : running({ test: `meson setup ${folder} && meson test -C ${folder}` });
  },
};

export const COMPILED_ECOSYSTEMS = [go, cargo, maven, gradle, cmake, meson];
