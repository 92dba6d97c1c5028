import type { NumberedLine } from '../diff/edits.ts';

/** In each pattern the first group, if there is one, is the secret. */
const FORMATS = {
  'an AWS access key': /\b(?:AKIA|ASIA)[A-Z2-7]{16}\b/g,
  'a GitHub token': /\b(?:gh[pousr]_[A-Za-z0-9]{36,255}|github_pat_\w{60,255})/g,
  'a GitLab token': /\bglpat-[\w-]{20,255}/g,
  'a model provider key':
    /\bsk-(?=[\w-]{0,200}\d)(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,255}|[A-Za-z0-9]{32,255})/g,
  'a Stripe key': /\b[sr]k_live_[A-Za-z0-9]{20,255}/g,
  'a Slack token':
    /\bxox[abeprs]-\d[A-Za-z0-9-]{20,255}|hooks\.slack\.com\/services\/T\w{8,12}\/B\w{8,12}\/\w{24}/g,
  'a Google API key': /\bAIza[\w-]{35}(?![\w-])/g,
  'a registry token': /\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,255}|hf_[A-Za-z]{34})\b/g,
  'a SendGrid key': /\bSG\.[\w-]{22}\.[\w-]{43}/g,
};

/** These also match made-up values, so they count only outside tests and only for a value that looks random. */
const ASSIGNMENTS = {
  'a password or key':
    /(?:secret|passw(?:or)?d|token|(?:api|access|private|secret)[_-]?key)["']? {0,8}(?::=|=>|[:=]) {0,8}["']?([\w+/=!@#%^&*~-]{16,255})(?=["'\s]|$)/gi,
  'a password in a URL':
    /:\/\/[^\s:/@]{1,64}:([^\s:/@${}<>]{8,128})@(?!localhost|127\.|[\w.-]{0,64}example)[\w-]+\./g,
};

const KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----/;
const KEY_BODY = /[A-Za-z0-9+/]{60,255}/;
const BASE64 = /[A-Za-z0-9+/]{40,}={0,2}|^[A-Za-z0-9+/]+={1,2}$/g;
const MADE_UP = /example|x{6}|0{8}|dummy|fake|sample|placeholder|your|change.?me|redacted|(.)\1{7}/i;

/** Words and identifiers stay among letters or digits for long stretches. Random strings do not. */
function looksRandom(value: string): boolean {
  const turns = value.match(/[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0;
  const isMixed = turns >= 2 && turns * 16 >= value.length;
  return isMixed && new Set(value).size >= 8 && !/abcdef|123456/i.test(value);
}

export function secretsIn(lines: NumberedLine[], inTests: boolean) {
  const patterns = Object.entries(inTests ? FORMATS : { ...FORMATS, ...ASSIGNMENTS });
  const text = lines.map((line) => line.text).join('\n');
  const present = patterns.filter(([, pattern]) => text.search(pattern) >= 0);
  const secrets = present.flatMap(([kind, pattern]) =>
    lines.flatMap((line) =>
      [...line.text.matchAll(pattern)].flatMap(([whole, assigned]) => {
        const value = assigned ?? whole;
        return MADE_UP.test(value) || (assigned && !looksRandom(value)) ? [] : { kind, value, line };
      }),
    ),
  );
  const keys = lines.flatMap((line, index) => {
    const near = KEY_HEADER.test(line.text) ? lines.slice(index, index + 5) : [];
    const value = near.map(({ text }) => KEY_BODY.exec(text)?.[0]).find(Boolean);
    return value ? { kind: 'a private key', value, line } : [];
  });
  return [...secrets, ...keys];
}

/** Hides only what has the format of a well-known key, so that code and commit ids stay as they are. */
export const maskKnownFormats = (text: string): string =>
  Object.values(FORMATS).reduce((rest, pattern) => rest.replace(pattern, '[masked]'), text);

/** Hides whatever may be a secret. It errs towards hiding: evidence is stored in git and shown. */
export function mask(line: string): string {
  const hide = (whole: string, assigned: unknown) =>
    typeof assigned === 'string' ? whole.replace(assigned, '[masked]') : `${whole.slice(0, 4)}[masked]`;
  return Object.values({ ...FORMATS, ...ASSIGNMENTS })
    .reduce((text, pattern) => text.replace(pattern, hide), line.slice(0, 4000))
    .replace(/(PRIVATE KEY[A-Z ]*-----).+/, '$1[masked]')
    .replace(BASE64, (run) => (/\d|=$/.test(run) ? '[masked]' : run));
}
