import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { buildConnector } from 'undici';

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');
/** Azure's host agent is reachable only from inside, yet has an address in a public range. */
const AZURE_HOST = '168.63.129.16';

/** Whether an IP address belongs to the public internet. */
export function isPublicAddress(address: string): boolean {
  if (!isIP(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed instanceof ipaddr.IPv6) {
    if (parsed.match(NAT64)) return isPublicAddress(parsed.toByteArray().slice(12).join('.'));
    if (!parsed.match(GLOBAL_IPV6)) return false;
  }
  return parsed.range() === 'unicast' && parsed.toString() !== AZURE_HOST;
}

/** Judges the very addresses that the socket is given, so neither a redirect nor a changing DNS answer gets past. */
export function guardedConnector(mayConnect: (address: string) => boolean): buildConnector.connector {
  const refusal = (host: string): Error =>
    new Error(`${host} is a private address, and tools.web.fetch.allowPrivateNetwork is off`);
  const guardedLookup: LookupFunction = (host, options, done) => {
    lookup(host, { ...options, all: true }, (error, addresses) => {
      if (error) done(error, []);
      else done(addresses.every(({ address }) => mayConnect(address)) ? null : refusal(host), addresses);
    });
  };
  // With autoSelectFamily, the socket always asks for all addresses.
  const connect = buildConnector({ lookup: guardedLookup, autoSelectFamily: true });
  return (options, done) => {
    // A literal address is never looked up.
    if (isIP(options.hostname) && !mayConnect(options.hostname)) done(refusal(options.hostname), null);
    else connect(options, done);
  };
}
