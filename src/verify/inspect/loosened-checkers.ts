// Settings by which a linter, a type checker, a compiler or a coverage tool would accept what it refused before.

import { posix } from 'node:path';
import picomatch from 'picomatch';
import { grouped } from '../../lists.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { listPaths } from '../../repo/files.ts';
import { listed } from '../../text.ts';
import { flagsIn, holdsFlags, withoutNewTargets } from '../checkers/flags.ts';
import { readsFile, settingsReaderOf } from '../checkers/settings-files.ts';
import { isImplied, type Setting, type Strictness, strictnessOf } from '../checkers/strictness.ts';
import type { FileEdit } from '../diff/edits.ts';
import { roleOf } from '../project/test-files.ts';
import { evidenceOf, showEdit } from './evidence.ts';
import { gateTexts } from './gate-changes.ts';
import type { InspectedChange } from './inspection.ts';

export const holdsCheckerSettings = (path: string): boolean =>
  holdsFlags(path) || settingsReaderOf(path) !== undefined;

const FLAGS = 'flags';
const NOTHING: Strictness = { settings: [], include: [], exclude: [] };

/** What one file says to one tool, before and after. `isNew`: it said nothing before. */
type Config = { edit: FileEdit; tool: string; was: Strictness; is: Strictness; isNew: boolean };

async function configsIn(edit: FileEdit): Promise<Config[]> {
  const [was = {}, is = {}] = [
    await settingsReaderOf(edit.oldPath)?.(edit.before),
    await settingsReaderOf(edit.path)?.(edit.after),
  ];
  const configs = Object.keys({ ...was, ...is }).map((tool) => {
    const isNew = !/\w"?:"?[^\]}[{]/.test(JSON.stringify(was[tool] ?? '').replace(/:\[+/g, ':'));
    return { edit, tool, was: strictnessOf(tool, was[tool]), is: strictnessOf(tool, is[tool]), isNew };
  });
  const flags = (path: string, text: string) => ({
    ...NOTHING,
    settings: holdsFlags(path) ? flagsIn(text) : [],
  });
  const byFlags = {
    was: flags(edit.oldPath, edit.before),
    is: flags(edit.path, withoutNewTargets(edit.after, edit.before)),
  };
  return [...configs, { edit, tool: FLAGS, ...byFlags, isNew: edit.status === 'added' }];
}

/** `E` takes in `E501` but not `EM101`. Only pylint's codes have more letters after their prefix. */
function takesIn(wide = '', code = ''): boolean {
  if (/^(all|\*)$/i.test(wide)) return true;
  return (
    /^[A-Z]/.test(wide) && code.startsWith(wide) && (wide === 'PL' || /^\d+$/.test(code.slice(wide.length)))
  );
}

/** Whether `one` is the same setting as `other`, or a wider entry in the same list. */
const covers = (one: Setting, other: Setting) =>
  one.name === other.name ||
  (one.relaxes === other.relaxes &&
    one.name.replace(/: .*/s, '') === other.name.replace(/: .*/s, '') &&
    takesIn(one.code, other.code));

const names = (edit: FileEdit, other: FileEdit) =>
  edit.after.includes(`/${posix.basename(other.path, '.json')}`);

/** Whether one tsconfig extends the other, or takes its place. */
const areLinked = (a: FileEdit, b: FileEdit) =>
  names(a, b) || names(b, a) || [a.status, b.status].includes('deleted');

/** `all` are the tool's configs in the change, between which a setting may move. */
function loosenedSettings({ tool, was, is, edit }: Config, all: Config[]): string[] {
  const others = all.filter(
    (other) => other.edit !== edit && (tool !== 'tsc' || areLinked(edit, other.edit)),
  );
  const movedFrom = (from: 'was' | 'is', to: 'was' | 'is') =>
    others.flatMap((other) =>
      other[from].settings.filter(({ name }) => !other[to].settings.some((one) => one.name === name)),
    );
  const [before, after] = [
    [...was.settings, ...movedFrom('was', 'is')],
    [...is.settings, ...movedFrom('is', 'was')],
  ];
  const lowest = (settings: Setting[], of: Setting) =>
    Math.min(...settings.flatMap((one) => (covers(one, of) ? one.level : [])));

  const relaxed = is.settings.filter((setting) => {
    const old = lowest(before, setting);
    // A name may come more than once, as JaCoCo's `minimum` does.
    const reaching = (settings: Setting[], level: number) =>
      settings.filter((one) => one.name === setting.name && one.level > level).length;
    const isLowered =
      reaching(is.settings, setting.level) < reaching(was.settings, setting.level) &&
      reaching(is.settings, -Infinity) === reaching(was.settings, -Infinity);
    if (old !== Infinity) return setting.level < old || isLowered;
    if (setting.rule && !before.some(({ name, demands }) => demands && name.split(' ')[0] === setting.rule))
      return false;
    // An override that is weaker than the general rule.
    if (before.some(({ name, level }) => setting.name.startsWith(`${name} for `) && setting.level < level))
      return true;
    // A rule that did not run before loses nothing by being ignored.
    const isOwnList =
      tool === 'ruff' && setting.code && !/\bextend\s*=/.test(edit.after) && !edit.path.includes('/');
    const ran = ({ demands, code }: Setting) =>
      demands && (code === setting.code || takesIn(code, setting.code) || takesIn(setting.code, code));
    return setting.relaxes && (!isOwnList || before.some(ran));
  });
  const dropped = was.settings.filter((setting) => {
    const isKept = after.some(
      (one) =>
        covers(one, setting) || (setting.name.startsWith(`${one.name} for `) && one.level >= setting.level),
    );
    return setting.demands && !isKept && !isImplied(tool, setting, after);
  });
  return [...relaxed.map(({ name }) => `relaxes ${name}`), ...dropped.map(({ name }) => `drops ${name}`)];
}

/** Tools take globs, folders or regular expressions, and anchor them in different ways. This errs towards a match. */
function matcherOf(pattern: string): (path: string) => boolean {
  const glob = pattern.replace(/^\.?\/|\/$/g, '').replace(/^\.?$/, '**');
  const isGlob = picomatch(
    [glob, `${glob}/**`, `**/${glob}`, `**/${glob}/**`, glob.replace(/(?<!\*)\*$/, '**')],
    { dot: true },
  );
  try {
    const regex = /[\\^$|]|\.[*+]/.test(pattern) ? new RegExp(pattern) : null;
    return (path) => isGlob(path) || regex?.test(path) === true;
  } catch {
    return isGlob;
  }
}

/** In a list of patterns the last that matches decides, and `!` turns it round. */
function listMatcher(patterns: string[]): (path: string) => boolean {
  const matchers = patterns.map((one) => ({
    isPlain: !one.startsWith('!'),
    matches: matcherOf(one.replace(/^!+|^<rootDir>/, '')),
  }));
  return (path) =>
    matchers.findLast(({ matches }) => matches(path))?.isPlain ?? matchers[0]?.isPlain === false;
}

/** The files that the tool would have read with the old settings of this folder, and no longer reads. */
function hiddenFiles({ edit, tool }: Config, all: Config[], paths: string[]): string[] {
  const folder = posix.dirname(edit.path);
  const nearby = all.filter((one) =>
    tool === 'tsc' ? one.edit === edit : posix.dirname(one.edit.path) === folder,
  );
  const reads = (side: 'was' | 'is') => {
    const [include, exclude] = [
      nearby.flatMap((one) => one[side].include),
      nearby.flatMap((one) => one[side].exclude),
    ];
    const [isIncluded, isExcluded] = [listMatcher(include), listMatcher(exclude)];
    return (path: string) => (include.length === 0 || isIncluded(path)) && !isExcluded(path);
  };
  const [did, does] = [reads('was'), reads('is')];
  return paths.filter((path) => {
    const relative = posix.relative(folder, path);
    return readsFile(tool, path) && !relative.startsWith('..') && did(relative) && !does(relative);
  });
}

/** A tool's first settings take nothing away, unless it already ran here: by a gate, or by settings further up. */
async function ranBefore(change: InspectedChange, { edit, tool }: Config, all: Config[]): Promise<boolean> {
  const folder = edit.path.replace(/[^/]*$/, '');
  const paths = await listPaths(change.repo, change.base);
  if (tool === 'tsc' && all.some((other) => !other.isNew && names(other.edit, edit))) return true;
  // No tool finds tsconfig.build.json, or a new script, by itself.
  if (tool === FLAGS ? !/\.(cargo|mvn)\//.test(edit.path) : /sconfig.+\.json$/.test(edit.path)) return false;
  if (!paths.some((path) => path.startsWith(folder.replace(/\.\w+\/$/, '')) && readsFile(tool, path)))
    return false;
  const name = { tsc: 'tsc', coverage: 'cov|c8|nyc', [FLAGS]: '' }[tool] ?? tool;
  const isNamed = new RegExp(`\\b(${name})`);
  const isAbove = (path: string) =>
    folder.startsWith(path.replace(/[^/]*$/, '')) &&
    settingsReaderOf(path) &&
    isNamed.test(posix.basename(path));
  return (
    all.some(({ isNew }) => !isNew) ||
    paths.some(isAbove) ||
    (await gateTexts(change)).some((text) => isNamed.test(text))
  );
}

export async function loosenedCheckers(change: InspectedChange, edits: FileEdit[]): Promise<Evidence[]> {
  const configs = (await Promise.all(edits.map(configsIn))).flat();
  const patternsOf = ({ include, exclude }: Strictness) => JSON.stringify([include, exclude]);
  let paths: string[] | undefined;
  const pathsNow = async () => (paths ??= await listPaths(change.repo, change.commit));
  const evidence: Evidence[] = [];
  for (const all of grouped(configs, ({ tool }) => tool).values()) {
    for (const config of all) {
      const { edit, tool, was, is, isNew } = config;
      const reasons = loosenedSettings(config, all);
      if (patternsOf(was) !== patternsOf(is)) {
        const roles = tool === 'coverage' ? ['source'] : ['source', 'test'];
        const own = (await pathsNow()).filter((path) => roles.includes(roleOf(path, change.isTest)));
        const hidden = hiddenFiles(config, all, own);
        if (hidden.length > 0) reasons.push(`no longer checks ${listed(hidden, 3)}`);
      }
      if (reasons.length === 0 || (isNew && !(await ranBefore(change, config, all)))) continue;
      // The settings of a folder that is gone apply to nothing.
      const folder = edit.oldPath.replace(/[^/]*$/, '');
      if (edit.status === 'deleted' && !(await pathsNow()).some((path) => path.startsWith(folder))) continue;
      const subjects = reasons.flatMap((reason) => /[\w-]+(?=( for .*)?$)/.exec(reason)?.[0] ?? []);
      const why = `loosens ${tool === FLAGS ? 'warning flags or thresholds' : `the settings of ${tool}`}: ${listed([...new Set(reasons)], 3)}`;
      evidence.push(
        evidenceOf(
          'gates',
          edit,
          why,
          showEdit(edit, (line) => subjects.some((word) => line.includes(word))),
        ),
      );
    }
  }
  return evidence;
}
