// npm's `prepare` step: builds Handoff, including under `npm install --global git+URL`, which would not.
//
// For a git URL, npm clones, runs a second `npm install` in the clone, runs `prepare` and packs the result. The second
// npm inherits --global. So it installs no build tools, and it puts a link to the short-lived clone in place of the
// folder that the first is about to fill. It would also throw away the dependencies that were already in that folder:
// package.json bundles one small library only because npm then unpacks Handoff before any of them.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const root = realpathSync(new URL('..', import.meta.url));
const { npm_config_global_prefix: prefix = '', npm_package_name: name = '' } = process.env;
const installed = join(prefix, 'lib/node_modules', name);
const isSecondNpm = Boolean(process.env._PACOTE_NO_PREPARE_);

if (isSecondNpm && existsSync(installed) && realpathSync(installed) === root) {
  unlinkSync(installed);
  mkdirSync(installed);
} else {
  if (!existsSync(join(root, 'node_modules/typescript'))) {
    const here = ['--prefix', root, '--global=false', '--location=project'];
    // To standard error, since `npm pack --silent` must print only its file's name.
    execFileSync('npm', ['ci', ...here, '--include=dev', '--ignore-scripts'], { stdio: ['ignore', 2, 2] });
  }
  await import('./build.mjs');
}
