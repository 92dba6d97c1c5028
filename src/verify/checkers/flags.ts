// Warning flags and thresholds that are given on a command line, in a build file or a script.
import { without } from '../../lists.ts';
import { demanding, relaxing, type Setting } from './strictness.ts';

const HOLDS_FLAGS =
  /(^|\/)((GNU)?[Mm]akefile(\.am|\.in)?|CMakeLists\.txt|meson\.build|configure\.ac|[Jj]ustfile|package\.json|pom\.xml|pyproject\.toml|setup\.cfg|(tox|pytest)\.ini|noxfile\.py|\.cargo\/config(\.toml)?|\.mvn\/\w+\.config|\.github\/workflows\/.*)$|\.(mk|cmake|sh|gradle(\.kts)?)$/;
export const holdsFlags = (path: string): boolean => HOLDS_FLAGS.test(path);

const flag = (source: string) => new RegExp(`(?<![\\w/.-])(?:${source})(?![\\w-])`, 'g');
const LINT =
  '["\', ]*(?:warnings|clippy::\\w+|rustdoc::\\w+|dead_code|unused\\w*|missing_docs|unsafe_code|deprecated)';

/** The first group is the setting's name, and the second its number. */
const FLAGS: [RegExp, (name: string, number: number) => Setting][] = [
  [
    flag(
      `(-Wno-[\\w=+-]+|-fpermissive|/wd\\d+|-nowarn|-Xlint:(?:\\w+,)*(?:none|-[\\w,-]+)|(?:-A|--allow)${LINT}|--cap-lints|--exit-zero|--no-?[cC]heck|--skipLibCheck|--ignore-missing-imports|--no-strict-optional|--no-cov|-D(?:checkstyle|pmd|spotbugs|jacoco)\\.skip|(?:isI|i)gnoreFailures *=? *true|(?<=(?:FLAGS|_options).*)-w)`,
    ),
    relaxing,
  ],
  [
    flag(
      `(-W(?![lap],|no-)[a-z][\\w=+-]+|--?pedantic(?:-errors)?|/WX|-Xlint(?::[\\w,]+)?|(?:-[DW]|--deny|--warn)${LINT}|--strict|--error-on-warnings|--check-coverage|--100|(?:werror|allWarningsAsErrors) *= *true|COMPILE_WARNING_AS_ERROR(?= ON))`,
    ),
    (name) => demanding(name),
  ],
  [
    flag(
      '(--(?:cov-)?fail-under[\\w-]*|--lines|--branches|--functions|--statements|minimum|warning_level|/W)[ ="\']*([\\d.]+)',
    ),
    demanding,
  ],
  [flag('(--max-warnings|maxWarnings|maxErrors)[ =]*(\\d+)'), (name, most) => demanding(name, -most)],
];

const withoutComments = (text: string) => text.replace(/<!--[\s\S]*?-->|(?<!\S)(#|\/\/).*/g, '');

export function flagsIn(text: string): Setting[] {
  const code = withoutComments(text);
  return FLAGS.flatMap(([pattern, settingOf]) =>
    [...code.matchAll(pattern)].map(([, name = '', number]) =>
      settingOf(name.replace(/["', ]+/g, ' ').replace(/^(-[ADW]) /, '$1'), Number(number)),
    ),
  );
}

/** A CMake file, less the private flags of programs that it did not build `before`. Those loosen no check that was there. */
export function withoutNewTargets(text: string, before: string): string {
  const programsIn = (file: string) =>
    [...file.matchAll(/add_executable\(\s*([\w-]+)/g)].map(([, name]) => name);
  const added = without(programsIn(text), programsIn(before));
  // A target that is only renamed is not new.
  if (without(programsIn(before), programsIn(text)).length > 0) return text;
  return text.replace(/target_compile_options\(\s*([\w-]+)\s+PRIVATE\b[^)]*\)/g, (call, name) =>
    added.includes(name) ? '' : call,
  );
}

/** A command, less the flags whose direction `flagsIn` judges. */
export const withoutFlags = (text: string): string =>
  FLAGS.reduce((rest, [pattern]) => rest.replace(pattern, ''), text).replace(/ -- *$/gm, '');
