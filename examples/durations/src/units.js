/** Milliseconds in each unit, largest first. */
export const UNITS = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
