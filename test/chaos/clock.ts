/** The time of day in `timeZone`, `seconds` from now. */
export const clockIn = (timeZone: string, seconds: number): string =>
  new Date(Date.now() + seconds * 1000).toLocaleTimeString('en-GB', { timeZone });
