// The files that the demo's scripted model writes. They are real code, and the engine checks them like any change.

export type Files = Record<string, string>;

const testFile = (verb: 'parse' | 'format', title: string, ...assertions: string[]): string => `\
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ${verb}Duration } from '../src/${verb}.js';

test('${title}', () => {
${assertions.map((assertion) => `  ${assertion};`).join('\n')}
});
`;

const parser = (patterns: string, body: string, bareIsMs: boolean): string => `\
import { UNITS } from './units.js';

${patterns}

export function parseDuration(text) {
${bareIsMs ? '  if (/^\\d+$/.test(text)) return Number(text);\n' : ''}\
  if (!DURATION.test(text)) throw new RangeError(\`"\${text}" is not a duration, such as 90s\`);
${body}
}
`;

export function refuseBadInput(bareIsMs: boolean): Files {
  const pattern = String.raw`const DURATION = /^(\d+(?:\.\d+)?)(ms|s|m|h)$/;`;
  const body = '  const [, count, unit] = DURATION.exec(text);\n  return count * UNITS[unit];';
  const refuses = (text: string) => `assert.throws(() => parseDuration('${text}'), RangeError)`;
  const bare = bareIsMs ? "assert.equal(parseDuration('90'), 90)" : refuses('90');
  const test = testFile('parse', 'refuses what is no duration', refuses('soon'), refuses('5 weeks'), bare);
  return { 'src/parse.js': parser(pattern, body, bareIsMs), 'test/bad-input.test.js': test };
}

/** Without `fractions` it breaks an existing test. */
export function readCompounds(bareIsMs: boolean, fractions: boolean): Files {
  const part = String.raw`(\d+${fractions ? String.raw`(?:\.\d+)?` : ''})(ms|s|m|h)`;
  const patterns = `const PART = /${part}/g;\nconst DURATION = new RegExp(\`^(?:\${PART.source})+$\`);`;
  const sum = '[...text.matchAll(PART)].reduce((sum, [, count, unit]) => sum + count * UNITS[unit], 0)';
  const test = testFile('parse', 'adds up the parts', "assert.equal(parseDuration('1h30m'), 5_400_000)");
  return { 'src/parse.js': parser(patterns, `  return ${sum};`, bareIsMs), 'test/compound.test.js': test };
}

export const writeDurations = (rounded: boolean): Files => ({
  'src/format.js': `\
import { UNITS } from './units.js';

export function formatDuration(ms) {
  let left = ${rounded ? 'Math.round(ms / 1000) * 1000' : 'Math.round(ms)'};
  let text = '';
  for (const [unit, size] of Object.entries(UNITS)) {
    if (left >= size) text += \`\${Math.floor(left / size)}\${unit}\`;
    left %= size;
  }
  return text || '0s';
}
`,
  'test/format.test.js': testFile(
    'format',
    'writes the largest units first',
    "assert.equal(formatDuration(5_400_000), '1h30m')",
    "assert.equal(formatDuration(999.6), '1s')",
    "assert.equal(formatDuration(0), '0s')",
    `assert.equal(formatDuration(1250), '${rounded ? '1s' : '1s250ms'}')`,
  ),
});
