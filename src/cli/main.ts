#!/usr/bin/env node
import { program } from 'commander';

await program
  .name('handoff')
  .description('Hand off days of work, and get back a verified branch.')
  .parseAsync();
