// ast-grep, with the grammars that it does not have built in.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
let loaded: typeof import('@ast-grep/napi') | undefined;

/** Loaded on first use. A process can register languages only once. */
export function parsers(): typeof import('@ast-grep/napi') {
  if (loaded) return loaded;
  const astGrep: typeof import('@ast-grep/napi') = require('@ast-grep/napi');
  astGrep.registerDynamicLanguage({
    bash: require('@ast-grep/lang-bash'),
    cpp: require('@ast-grep/lang-cpp'),
    go: require('@ast-grep/lang-go'),
    java: require('@ast-grep/lang-java'),
    python: require('@ast-grep/lang-python'),
    rust: require('@ast-grep/lang-rust'),
  });
  loaded = astGrep;
  return astGrep;
}
