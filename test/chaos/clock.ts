/** What a clock in the zone will show in so many seconds. */
export const clockIn = (timeZone: string, seconds: number): string =>
  new Date(Date.now() + seconds * 1000).toLocaleTimeString('en-GB', { timeZone });
