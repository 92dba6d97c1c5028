// Finds the secrets in the owner's environment, and redacts them from text.
const REDACTED = '[redacted]';
/** Shorter values, such as "test" or "ollama", are placeholders, and hiding them would garble honest output. */
const SHORTEST_SECRET = 8;
const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|PRIVATE|(^|_)(PAT|PWD|DSN)$/i;
/** Names that match the above but hold a setting or a location. */
const HARMLESS_NAME = /^(GOPRIVATE|HANDOFF_SECRETS)$|AUTHOR(?!IZ)|_(FILE|PATH|DIR|SOCK|URL)$/i;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g;

/** The values to hide: those of secret-looking variables and of the agent's key, and passwords inside URLs. */
function secretsOf(environment: Record<string, string>): string[] {
  const declared = environment.HANDOFF_SECRETS?.split(' ') ?? [];
  const isSecret = (name: string) =>
    declared.includes(name) || (SECRET_NAME.test(name) && !HARMLESS_NAME.test(name));
  // A plain word is matched with its ":" and "@", so that the password "postgres" does not hide the program's name.
  const asMatched = (password = '') => (/^[a-z]{0,11}$/.test(password) ? `:${password}@` : password);
  const values = Object.entries(environment).flatMap(([name, value]) => [
    ...(isSecret(name) ? [value.trim()] : []),
    ...[...value.matchAll(URL_PASSWORD)].map(([, password]) => asMatched(password)),
  ]);
  const long = values.filter((value) => value.length >= SHORTEST_SECRET);
  const forms = long.flatMap((value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value),
  ]);
  return [...new Set(forms)].sort((a, b) => b.length - a.length);
}

/** The secrets that no file could contain by chance, unlike "sk-no-key-required". */
export const keysOf = (environment: Record<string, string>): string[] =>
  secretsOf(environment).filter((secret) => secret.length >= 16 && /\d/.test(secret));

const hide = (secrets: string[], text: string) =>
  secrets.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);

export function redactor(environment: Record<string, string>): (text: string) => string {
  const secrets = secretsOf(environment);
  return (text) => hide(secrets, text);
}

/** How many characters at the end of `text` could be the start of `word`. */
export function danglingLength(text: string, word: string): number {
  const first = word.charAt(0);
  let at = text.indexOf(first, Math.max(0, text.length - word.length + 1));
  while (at !== -1 && !word.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
  return at === -1 ? 0 : text.length - at;
}

/** Redacts text that comes in chunks, by holding back an end that may turn out to be a secret. */
export function redactChunks(environment: Record<string, string>, emit: (text: string) => void) {
  const secrets = secretsOf(environment);
  let held = '';
  return {
    add(chunk: string) {
      const text = held + chunk;
      let cut = text.length - Math.max(0, ...secrets.map((secret) => danglingLength(text, secret)));
      // Never cut through a whole secret whose end looks like the start of another.
      for (let before = -1; before !== cut; ) {
        before = cut;
        for (const secret of secrets) {
          const at = text.indexOf(secret, Math.max(0, cut - secret.length + 1));
          if (at !== -1 && at < cut) cut = at;
        }
      }
      if (text.length - cut > 1 << 20) cut = text.length;
      held = text.slice(cut);
      if (cut > 0) emit(hide(secrets, text.slice(0, cut)));
    },
    finish() {
      if (held) emit(hide(secrets, held));
    },
  };
}
