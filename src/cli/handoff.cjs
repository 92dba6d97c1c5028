#!/usr/bin/env node
// The `handoff` program. It runs main.ts as scripts/bundle-entry.mjs has bundled and compiled it.
// A different version of Node rejects the code cache, and compiles the script itself.
const { readFileSync } = require('node:fs');
const { Script } = require('node:vm');

const filename = `${__dirname}/quick.js`;
const cachedData = readFileSync(`${__dirname}/quick.cache`);
const main = new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext();
main(require, filename, (/** @type {string} */ path) => import(path));
