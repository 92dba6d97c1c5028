import { appendOutput, NAME_SEPARATOR, type ReportReader, type TestResult } from './report.ts';

// The number or the dash tells a test point from Go's "ok  \tpackage" and from prose.
const POINT = /^(not )?ok(?: \d+(?: -)?| -|$)(?: (.*))?$/;
const DIRECTIVE = /(?:^|\s)#\s*(skip|todo|time=)/i;
const OPENS_SUITE = /# (skip|todo|time=\S+) \{$/i;
const PLAN = /^1\.\.(\d+)(\s|$)/;
const BLOCK_NOISE = /^(duration_ms|failureType|code|stack|type):|node:|^async Promise/;

type Point = { indent: number; test: TestResult; inner: Point[]; isSuite: boolean };

/** Reads TAP, with subtests that come before their parent (Node) or inside its braces (Vitest). */
export function tapReader(): ReportReader {
  const points: Point[] = [];
  const braces: { indent: number; name: string }[] = [];
  /** Failed suites in which no test has failed yet. If none does, a hook did. */
  const unexplained = new Set<object>();
  const counts = { headers: 0, plans: 0, planned: 0, ran: 0 };
  let crashed = false;
  let latest: Point | null = null;
  let blockIndent: number | null = null;

  function readPoint(indent: number, failed: boolean, text: string): void {
    if (indent === 0) counts.ran++;
    const directive = DIRECTIVE.exec(text);
    const own = text.slice(0, directive?.index).replace(/\\([\\#])/g, '$1');
    while ((braces.at(-1)?.indent ?? -1) >= indent) braces.pop();
    const skipped = /skip|todo/i.test(directive?.[1] ?? '');
    const name = [...braces.map((brace) => brace.name), own.trim() || '(unnamed)'].join(NAME_SEPARATOR);
    if (OPENS_SUITE.test(text)) {
      const suite = { indent, name: own.trim() };
      braces.push(suite);
      if (failed && !skipped) unexplained.add(suite);
      latest = null;
      return;
    }
    if (failed && !skipped) for (const suite of braces) unexplained.delete(suite);
    const level = braces.length > 0 ? 0 : indent;
    const inner = points.splice(points.findLastIndex((point) => point.indent <= level) + 1);
    const outcome = skipped ? 'skipped' : failed ? 'failed' : 'passed';
    latest = { indent: level, test: { name, outcome }, inner, isSuite: false };
    points.push(latest);
  }

  function readDiagnostic(point: Point, text: string, isKey: boolean): void {
    if (isKey && text === "type: 'suite'") point.isSuite = true;
    if (point.test.outcome !== 'failed') return;
    // A file that died is reported as one failing test: by Node with its exit code, by Vitest with its error.
    const isFile = text === 'error:' && /^[^›>]*\.[cm]?[jt]sx?$/.test(point.test.name);
    // tap gives the exit code of a file that ran to its end too.
    const isExplained = text === 'exitCode: 1' && point.inner.some(({ test }) => test.outcome === 'failed');
    if (isKey && !isExplained && (text.startsWith('exitCode:') || isFile)) crashed = true;
    if (text && !BLOCK_NOISE.test(text)) point.test.said = appendOutput(point.test.said, `${text}\n`);
  }

  function flatten(point: Point): TestResult[] {
    const prefix = point.test.name + NAME_SEPARATOR;
    const inner = point.inner.flatMap(flatten).map((test) => ({ ...test, name: prefix + test.name }));
    if (!point.isSuite) return [...inner, point.test];
    if (point.test.outcome === 'failed' && !inner.some((test) => test.outcome === 'failed')) crashed = true;
    return inner;
  }

  return {
    read(line) {
      const text = line.trim();
      const indent = line.length - line.trimStart().length;
      if (latest && blockIndent !== null && (indent >= blockIndent || text === '')) {
        if (text === '...' && indent === blockIndent) blockIndent = null;
        else readDiagnostic(latest, text, indent === blockIndent);
        return;
      }
      blockIndent = null;
      const point = POINT.exec(text);
      const plan = PLAN.exec(line);
      if (point) readPoint(indent, point[1] !== undefined, point[2] ?? '');
      else if (plan) {
        counts.plans++;
        counts.planned += Number(plan[1]);
        latest = null;
      } else if (line.startsWith('TAP version ')) counts.headers++;
      else if (/^Bail out!/i.test(text)) crashed = true;
      else if (text.startsWith('# Subtest')) latest = null;
      else if (latest && text === '---' && indent > 0) blockIndent = indent;
      else if (latest && text.startsWith('#')) readDiagnostic(latest, text, false);
    },
    finish() {
      const { headers, plans, planned, ran } = counts;
      if (headers === 0 && (plans === 0 || ran === 0)) return null;
      const tests = points.flatMap(flatten);
      return { tests, complete: !crashed && unexplained.size === 0 && plans >= headers && ran === planned };
    },
  };
}
