// Where a sandbox's connections may go.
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
  if (!URL.canParse(url) || !/^(\*|(\*\.)?[^*]+)$/.test(new URL(url).hostname)) {
    throw new UserError(
      `"${text}" is not a host. Write it as example.com, *.example.com or example.com:8443.`,
    );
  }
  return { host: bareHost(new URL(url).hostname), port: Number(/:(\d+)$/.exec(authority)?.[1]) || null };
}

export const covers = (allowed: Destination, host: string, port: number): boolean =>
  (allowed.port === null || allowed.port === port) &&
  (allowed.host.startsWith('*') ? host.endsWith(allowed.host.slice(1)) : allowed.host === host);

export const isLoopbackName = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/.test(host);

const LOCAL_RANGES = [
  ...['127.0.0.0/8', '0.0.0.0/8', '::/127'], // this machine
  ...['169.254.0.0/16', 'fe80::/10'], // link-local, where most clouds hand out credentials
  ...['100.100.100.200/32', 'fd00:ec2::/32'], // the metadata services of other clouds
];

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** Whether an address is this machine's own or link-local. No allowed name may lead to one. */
export function isLocalAddress(address: string): boolean {
  const local = new BlockList();
  for (const [network = '', bits] of LOCAL_RANGES.map((range) => range.split('/'))) {
    local.addSubnet(network, Number(bits), familyOf(network));
  }
  for (const own of Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? [])) {
    local.addAddress(own.address, familyOf(own.address));
  }
  return local.check(address, familyOf(address));
}
