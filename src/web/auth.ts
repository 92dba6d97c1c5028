// Who may use the page's calls.
import { randomBytes, timingSafeEqual } from 'node:crypto';

export const TICKET_MINUTES = 10;
const randomSecret = (): string => randomBytes(32).toString('base64url');

function matchesSecret(given: string, secret: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(secret)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/**
 * The printed link holds a ticket, which the page trades for the token. A ticket works once and for a short time, so a
 * link in the browser's history or in a log is useless. The token is never in a URL.
 */
export function createAuth(show: (ticket: string) => void) {
  const token = randomSecret();
  let ticket = { secret: '', until: 0 };
  const isTicketValid = () => Date.now() < ticket.until;

  /** Shows the owner a new ticket, unless the last one still works. */
  function invite(): void {
    if (isTicketValid()) return;
    ticket = { secret: randomSecret(), until: Date.now() + TICKET_MINUTES * 60_000 };
    show(ticket.secret);
  }

  function redeem(given: string): string | null {
    if (!isTicketValid() || !matchesSecret(given, ticket.secret)) return null;
    ticket.until = 0;
    return token;
  }

  const isAuthorized = (authorization = '') => matchesSecret(authorization, `Bearer ${token}`);
  return { invite, redeem, isAuthorized };
}
