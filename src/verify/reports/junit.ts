import { Parser } from 'htmlparser2';
import { NAME_JOINT, type ReportReader, saidAlso, type TestResult } from './report.ts';

const ROOT = /^\s*(<\?xml[^>]*>\s*)?<testsuites?[\s>]/;
const NEVER_RAN = new Set(['notrun', 'disabled', 'skipped']);

type Attributes = Record<string, string>;

/** Runners report a file that did not load, build or finish as one failing test. Each words it its own way. */
function isCrash({ name = '', classname }: Attributes, { message }: Attributes): boolean {
  const isFile = /\.[cm]?[jt]sx?$/.test(name);
  return (
    message === 'collection failure' ||
    (isFile && (classname === name || message === 'test failed')) ||
    (name === 'TestMain' && !classname)
  );
}

function nameOf({ name = '(unnamed)', classname = '' }: Attributes, suites: string[]): string {
  // Node gives every test the class "test". Elsewhere the class says more than the suite, and is steadier.
  const outer = classname === '' || classname === 'test' ? suites : [classname];
  return [...outer.filter((part) => part && part !== name), ...name.split(' > ')].join(NAME_JOINT);
}

/** Reads JUnit XML: one document or several, with other output around them. */
export function junitReader(): ReportReader {
  const tests: TestResult[] = [];
  const suites: string[] = [];
  let current: { test: TestResult; attributes: Attributes } | null = null;
  let seen = false;
  let crashed = false;
  let inFailure = false;

  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        if (tag === 'testsuites' || tag === 'testsuite') {
          seen = true;
          suites.push(tag === 'testsuite' ? (attributes.name ?? '') : '');
        } else if (tag === 'testcase') {
          const outcome = NEVER_RAN.has(attributes.status ?? '') ? 'skipped' : 'passed';
          current = { test: { name: nameOf(attributes, suites), outcome }, attributes };
          tests.push(current.test);
        } else if (tag === 'skipped' && current?.test.outcome === 'passed') {
          current.test.outcome = 'skipped';
        } else if ((tag === 'failure' || tag === 'error') && current?.test.outcome !== 'skipped') {
          if (!current || isCrash(current.attributes, attributes)) crashed = true;
          if (!current) return;
          current.test.outcome = 'failed';
          current.test.said = saidAlso(current.test.said, `${attributes.message ?? ''}\n`);
          inFailure = true;
        }
      },
      ontext(text) {
        if (inFailure && current) current.test.said = saidAlso(current.test.said, text);
      },
      onclosetag(tag) {
        if (tag === 'testsuites' || tag === 'testsuite') suites.pop();
        if (tag === 'testcase') current = null;
        inFailure = false;
      },
    },
    { xmlMode: true },
  );

  let inOpeningTag = false;
  return {
    read(line) {
      if (suites.length === 0 && !inOpeningTag && !ROOT.test(`${line}\n`)) return;
      const seenBefore = tests.length;
      parser.write(`${line}\n`);
      inOpeningTag = suites.length === 0 && tests.length === seenBefore && !line.trimEnd().endsWith('>');
    },
    finish: () => (seen ? { tests, complete: !crashed && suites.length === 0 } : null),
  };
}
