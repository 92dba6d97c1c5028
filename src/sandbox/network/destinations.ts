// Where a sandbox's connections may go.
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { UserError } from '../../errors.ts';

/** `host` may start with "*.". With no port, any port will do. */
export type Destination = { host: string; port: number | null };

export const bareHost = (hostname: string): string => hostname.replace(/^\[|\]$|\.$/g, '');

export const portOf = (url: URL): number => Number(url.port || (url.protocol === 'https:' ? 443 : 80));

/** Reads "example.com", "*.example.com", "example.com:8443" or a URL. */
export function parseDestination(text: string): Destination {
  const [, written = ''] = /^(?:[\w+]+:\/\/)?(?:[^/]*@)?([^/?#]*)/.exec(text.trim()) ?? [];
  const authority = isIPv6(written) ? `[${written}]` : written;
  const url = `http://${authority}`;
  const hostname = URL.canParse(url) ? new URL(url).hostname : '';
  const examples = 'example.com, *.example.com or example.com:8443';
  if (!/^(\*|(\*\.)?[^*]+)$/.test(hostname))
    throw new UserError(`"${text}" is not a host. Write it as ${examples}.`);
  return { host: bareHost(hostname), port: Number(/:(\d+)$/.exec(authority)?.[1]) || null };
}

const covers = (allowed: Destination, host: string, port: number): boolean =>
  (allowed.port === null || allowed.port === port) &&
  (allowed.host.startsWith('*') ? host.endsWith(allowed.host.slice(1)) : allowed.host === host);

export const isLoopbackName = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/.test(host);

const LOCAL_RANGES = [
  ...['127.0.0.0/8', '0.0.0.0/8', '::/127'], // this machine
  ...['169.254.0.0/16', 'fe80::/10'], // link-local, where most clouds hand out credentials
  ...['100.100.100.200/32', 'fd00:ec2::/32'], // the metadata services of other clouds
];

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** Each of `ranges` is a subnet such as 10.0.0.0/8, or one address. */
export function isInRanges(address: string, ranges: string[]): boolean {
  const list = new BlockList();
  for (const [network = '', bits] of ranges.map((range) => range.split('/'))) {
    if (bits) list.addSubnet(network, Number(bits), familyOf(network));
    else list.addAddress(network, familyOf(network));
  }
  return list.check(address, familyOf(address));
}

/** Whether an address is this machine's own or link-local. No allowed name may lead to one. */
export function isLocalAddress(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((addresses = []) =>
    addresses.map((one) => one.address),
  );
  return isInRanges(address, [...LOCAL_RANGES, ...own]);
}

export type Network = {
  hosts: Destination[];
  /** Granted ports on the host's loopback. */
  ports: number[];
  /** The owner's proxies, through which allowed connections are forwarded. */
  upstream: { http: URL | null; https: URL | null; except: string[] };
};

type Route =
  | { is: 'refused'; why: string }
  | { is: 'direct'; addresses: LookupAddress[] }
  | { is: 'upstream'; proxy: URL };

export const ASK_FOR_GRANT = 'If the work needs it, ask the owner to grant';

const refusedHost = (host: string, port: number): string =>
  `The sandbox refused a connection to ${host}:${port}: only package registries are open. ${ASK_FOR_GRANT} the host ${host}.`;

export const refusedPort = (port: number): string =>
  `The sandbox has a loopback of its own, so a service on the owner's machine is out of reach. ${ASK_FOR_GRANT} the port ${port}.`;

const refusedAddress = (host: string): string =>
  `The sandbox refused a connection to ${host}: it leads to this machine or to a link-local address. For a local service, ask the owner to grant its port.`;

export const LOOPBACK = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];

export async function routeTo(url: URL, { hosts, ports, upstream }: Network): Promise<Route> {
  const [host, port] = [bareHost(url.hostname), portOf(url)];
  const ifGranted = (why: string): Route =>
    ports.includes(port) ? { is: 'direct', addresses: LOOPBACK } : { is: 'refused', why };
  if (isLoopbackName(host)) return ifGranted(refusedPort(port));
  // Checked before the DNS look-up, which could itself leak data.
  if (!hosts.some((allowed) => covers(allowed, host, port)))
    return { is: 'refused', why: refusedHost(host, port) };

  const exempt = upstream.except.some((name) => name === '*' || `.${host}`.endsWith(`.${name}`));
  const proxy = exempt ? null : url.protocol === 'https:' ? upstream.https : upstream.http;
  const addresses = await lookup(host, { all: true }).catch((error) => {
    if (proxy) return []; // Behind a proxy, often only the proxy can resolve names.
    throw error;
  });
  if (addresses.some(({ address }) => isLocalAddress(address))) return ifGranted(refusedAddress(host));
  return proxy ? { is: 'upstream', proxy } : { is: 'direct', addresses };
}
