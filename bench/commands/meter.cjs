// Preloaded into a measured process. Writes its CPU time and child process count to a file, on SIGUSR2 and on exit.
const { subscribe } = require('node:diagnostics_channel');
const { renameSync, writeFileSync } = require('node:fs');

const file = process.env.BENCH_METER;
let processes = 0;

function write() {
  const { user, system } = process.cpuUsage();
  writeFileSync(`${file}.draft`, JSON.stringify({ cpu: (user + system) / 1000, processes }));
  renameSync(`${file}.draft`, file);
}

subscribe('child_process', () => processes++);
process.on('SIGUSR2', write).on('exit', write);
