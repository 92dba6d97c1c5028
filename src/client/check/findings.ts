// What a check has to say about a change, each with its file and line, and which of those the owner accepts.
import { UserError } from '../../errors.ts';
import { Restriction } from '../../loop/schema/plan.ts';
import type { Evidence, Survivor } from '../../loop/schema/texts.ts';
import { whatSurvived } from '../../loop/state/mutants.ts';
import { globsFor, withinGlobs } from '../../loop/state/permissions.ts';
import { quote } from '../../verify/inspect/evidence.ts';
import { didYouMean } from '../input/did-you-mean.ts';

export type Place = { path: string | null; line: number | null };

export type Finding = Place & {
  is: 'red' | 'refused' | 'unproven' | 'permission';
  step: 'gate' | 'inspection' | 'proof' | 'canary' | 'mutants' | 'review';
  /** The name under which `--allow` accepts it. Null for a red gate, which it never does. */
  rule: Restriction | 'refused' | 'unproven' | null;
  message: string;
  /** The lines or the output that show it. */
  detail: string;
  /** Every file that it is about. `--allow` must cover them all. */
  files: string[];
};

/** A changed file, with its first changed line. */
export type ChangedPlace = { path: string; line: number | null; isProgram: boolean };

const NOWHERE: Place = { path: null, line: null };

const inFile = (path: string, line: number | null) => ({ path, line, files: [path] });

/** The texts of the inspection start with their file and line, where they have one. */
export function faultFinding(fault: string, changed: ChangedPlace[]): Finding {
  const file = changed.find(({ path }) => fault.startsWith(`${quote(path)}:`));
  const rest = file && /^:(?:(\d+):)? (.*)/s.exec(fault.slice(quote(file.path).length));
  if (!file || !rest) return textFinding('refused', 'inspection', fault, changed);
  const place = inFile(file.path, Number(rest[1]) || file.line);
  return { is: 'refused', step: 'inspection', rule: 'refused', ...place, message: rest[2] ?? '', detail: '' };
}

export function permissionFinding({ rule, path, why, lines }: Evidence, step: Finding['step']): Finding {
  const [number] = /(?<=^\+)\d+(?=: )/m.exec(lines) ?? /(?<=^-)\d+(?=: )/m.exec(lines) ?? [];
  return {
    is: 'permission',
    step,
    rule,
    ...inFile(path, Number(number) || null),
    message: why,
    detail: lines,
  };
}

export function survivorFinding(survivor: Survivor): Finding {
  const [place, message] = [inFile(survivor.path, survivor.line), whatSurvived(survivor)];
  return { is: 'unproven', step: 'mutants', rule: 'unproven', ...place, message, detail: '' };
}

/** For a text about the changed files that it names, or else about all of the changed code. */
export function textFinding(
  is: 'refused' | 'unproven',
  step: Finding['step'],
  text: string,
  changed: ChangedPlace[],
): Finding {
  const words = new Set(text.split(/[\s,()`"]+/).map((word) => word.replace(/(:\d+)*[.:;]*$/, '')));
  const named = changed.filter(({ path }) => words.has(path));
  const code = changed.filter(({ isProgram }) => isProgram);
  const isComplete = named.length > 0 && !/ and \d+ more\b/.test(text);
  const about = isComplete ? named : [...new Set([...named, ...(code.length > 0 ? code : changed)])];
  const { path, line } = about[0] ?? NOWHERE;
  const cited = path && Number.parseInt(text.split(`${path}:`)[1] ?? '', 10);
  const [message = '', ...detail] = text.split('\n');
  const files = about.map((one) => one.path);
  return { is, step, rule: is, path, line: cited || line, message, detail: detail.join('\n').trim(), files };
}

/** As compilers and stack traces write a place: `a.go:12`, `a.ts(12,3)`, `A.java:[12,3]` or `"a.py", line 12`. */
const CITATION = /([\w@./-]{1,300}\.\w+)(?::\[?|\(|", line )(\d+)/g;

/** The first place in a command's output that is a tracked file, and preferably one that `isLikely`. */
export function placeIn(output: string, tracked: string[], isLikely: (path: string) => boolean): Place {
  const cited = [...output.matchAll(CITATION)].slice(0, 200).flatMap(([, name = '', line]) => {
    if (/node_modules|site-packages/.test(name)) return [];
    const end = `/${name.replace(/^(\.*\/)+/, '')}`;
    const matches = tracked.includes(end.slice(1))
      ? [end.slice(1)]
      : tracked.filter((path) => path.endsWith(end));
    const path = matches.find(isLikely) ?? matches[0];
    return path ? { path, line: Number(line) } : [];
  });
  return cited.find(({ path }) => isLikely(path)) ?? cited[0] ?? NOWHERE;
}

const RULES = [...Restriction.options, 'unproven', 'refused'];

/** Reads each `--allow RULE[:GLOB]`, and returns whether they cover a finding. */
export function allowing(given: string[]): (finding: Pick<Finding, 'rule' | 'files'>) => boolean {
  const allowed = given.map((text) => {
    const [, rule = '', glob = '**'] = /^([^:]*)(?::(.+))?$/s.exec(text) ?? [];
    if (RULES.includes(rule)) return { rule, glob };
    const forms = `Give one of ${RULES.join(', ')}, with or without a path: --allow tests:test/old.test.js`;
    const advice = rule === 'red' ? ' A red gate cannot be allowed.' : didYouMean(rule, RULES);
    throw new UserError(`--allow ${text} names no rule.${advice} ${forms}`);
  });
  return ({ rule, files }) => {
    const globs = allowed.flatMap((one) => (one.rule === rule ? one.glob : []));
    return globs.length > 0 && files.every(withinGlobs(globs));
  };
}

export type JudgedFinding = Finding & { allowed: boolean };

export const openFindings = (changes: { findings: JudgedFinding[] }[]): JudgedFinding[] =>
  changes.flatMap(({ findings }) => findings).filter(({ allowed }) => !allowed);

/** The narrowest values of `--allow` that cover the findings. */
export function allowancesFor(findings: Finding[]): string[] {
  return RULES.flatMap((rule) => {
    const paths = findings.flatMap((finding) => (finding.rule === rule ? finding.files : []));
    return globsFor(paths).map((glob) => `${rule}:${glob}`);
  });
}
