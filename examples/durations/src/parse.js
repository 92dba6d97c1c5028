import { UNITS } from './units.js';

export function parseDuration(text) {
  return Number.parseFloat(text) * UNITS[text.replace(/^[\d.]+/, '')];
}
