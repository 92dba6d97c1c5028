import { UserError } from './errors.ts';

/** The way to `url` by the owner's proxy variables, in the forms that curl takes, as undici's options. */
export function proxyFor(url: string, environment: Record<string, string | undefined>) {
  const variable = (name: string) => (environment[name] || environment[name.toUpperCase()] || '').trim();
  const names = [...(/^https/i.test(url) ? ['https_proxy'] : []), 'http_proxy', 'all_proxy'];
  const name = isLoopback(url) ? undefined : names.find(variable);
  const given = name ? variable(name).replace(/^socks5h:/i, 'socks5:') : '';
  const proxy = given && !given.includes('://') ? `http://${given}` : given;
  if (name && !(/^(https?|socks5?):/i.test(proxy) && URL.canParse(proxy))) {
    throw new UserError(`${name.toUpperCase()} is not an http, https or socks5 address. Fix it or unset it.`);
  }
  return { httpProxy: proxy, httpsProxy: proxy, noProxy: variable('no_proxy') };
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(new URL(url).hostname);
}
