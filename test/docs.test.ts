// The docs name pages, files, commands and settings. Each of them must be real.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { handoff } from '../src/cli/program.ts';
import { readPlanFile } from '../src/client/backlog/detect-format.ts';
import { openDocument } from '../src/client/input/document.ts';
import { Settings } from '../src/loop/schema/settings.ts';
import { WorkerSettings } from '../src/worker/settings.ts';

const inProject = (...path) => join(import.meta.dirname, '..', ...path);
const read = (path) => readFileSync(inProject(path), 'utf8');
const under = (folder, ending) =>
  readdirSync(inProject(folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const PAGES = ['README.md', 'CHANGELOG.md', ...under('docs', '.md'), ...under('examples', '.md')];
const SCRIPTS = Object.keys(JSON.parse(read('package.json')).scripts);
const SOURCE_FOLDERS = readdirSync(inProject('src')).filter((name) => !name.includes('.'));
const OUR_PATH = new RegExp(
  `^(src|test|bench|scripts|examples|prompts|schemas|deploy|\\.ci|\\.github|${SOURCE_FOLDERS.join('|')})/[\\w./-]*$`,
);

/** What the docs name as a part of the reader's project, and not of this one. */
const THE_READERS = ['scripts/test.js'];

function parse(page) {
  const blocks = new MarkdownIt().parse(read(page), {});
  const inline = blocks.flatMap(({ children }) => children ?? []);
  const headings = blocks.filter((_, at) => blocks[at - 1]?.type === 'heading_open');
  return {
    links: inline.flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []).map(String),
    spans: inline.filter(({ type }) => type === 'code_inline').map(({ content }) => content),
    anchors: headings.map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    ),
    samples: (language) =>
      blocks.filter(({ type, info }) => type === 'fence' && info === language).map(({ content }) => content),
  };
}

function leadsSomewhere(page, link) {
  const [file, anchor] = link.split('#');
  const target = file ? join(dirname(page), file) : page;
  return existsSync(inProject(target)) && (!anchor || parse(target).anchors.includes(anchor));
}

/** The words after each `handoff` that is run as a program. Quoted text becomes one word, and comments go. */
function handoffCalls(shell) {
  const bare = shell
    .replace(/\\\n/g, ' ')
    .replace(/"[^"]*"|'[^']*'/g, 'text')
    .replace(/ #.*/g, '');
  const calls = bare.matchAll(/(?:^|[|;&] |then )handoff ([^|;&\n]+)/gm);
  return [...calls].map(([, words]) => words.trim().split(/ +/));
}

function unknownWords(command, [first, ...rest]) {
  if (first === undefined || first === '--' || first === 'help') return [];
  if (first.startsWith('-') && first !== '-') {
    const isKnown =
      first === '--help' || command.options.some(({ long, short }) => [long, short].includes(first));
    return [...(isKnown ? [] : [first]), ...unknownWords(command, rest)];
  }
  if (command.commands.length === 0) return unknownWords(command, rest);
  const inner = command.commands.find((each) => each.name() === first);
  return inner ? unknownWords(inner, rest) : [first];
}

function load(name, text) {
  const document = openDocument({ name, text });
  if (/^items:/m.test(text)) return readPlanFile(document);
  return document.read(/^repositories:/m.test(text) ? WorkerSettings : Settings);
}

describe.each(PAGES)('%s', (page) => {
  const { links, spans, samples } = parse(page);
  const ours = spans.filter((span) => !THE_READERS.includes(span));
  const commands = [...samples('sh'), ...ours];

  test('links to pages and headings that exist', () => {
    expect(links.filter((link) => !/^https?:/.test(link) && !leadsSomewhere(page, link))).toEqual([]);
  });

  test('names files that exist', () => {
    const exists = (path) =>
      [path, join('src', path), join(dirname(page), path), `test/${path}.test.ts`].some((file) =>
        existsSync(inProject(file)),
      );
    expect(ours.filter((span) => OUR_PATH.test(span) && !exists(span))).toEqual([]);
  });

  test('uses real commands, options and scripts', () => {
    expect(commands.flatMap(handoffCalls).flatMap((words) => unknownWords(handoff(), words))).toEqual([]);
    const scripts = commands.flatMap((text) => text.match(/(?<=npm run )[\w:-]+/g) ?? []);
    expect(scripts.filter((script) => !SCRIPTS.includes(script))).toEqual([]);
  });

  test('has samples that load', () => {
    for (const sample of samples('yaml')) expect(() => load(page, sample)).not.toThrow();
    for (const sample of samples('json')) expect(() => JSON.parse(sample)).not.toThrow();
  });
});

test.each(under('examples', 'handoff.yaml'))('%s loads', (file) => {
  expect(() => load(file, read(file))).not.toThrow();
});

test('the README leads to every page', () => {
  expect(parse('README.md').links).toEqual(expect.arrayContaining(under('docs', '.md')));
});
