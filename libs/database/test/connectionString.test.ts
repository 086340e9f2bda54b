import { execFileSync } from 'node:child_process';
import { appendFileSync, chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { checkConnection } from '#database/checkConnection';
import { certificateWarning, connectionString } from '#database/connectionString';
import { Database } from '#database/database';
import { Cluster } from '#postgres/cluster';
import { FOR_TESTS, freshDatabase } from '#test/postgres';
import { onFreePort } from '#test/processes';
import { needs } from '#test/programs';
import { scratch } from '#test/scratch';

test.each([
  ['postgres://u:p@a:5432,b:5432/db?target_session_attrs=read-write', 'several hosts'],
  ['postgres:///db?host=a,b', 'several hosts'],
  ['postgres://a/db?sslmode=required', 'must be one of'],
  ['postgres://a/db?sslmode=verify-ca', 'needs sslrootcert'],
])('%s is refused', (url, cause) => {
  expect(() => connectionString(url)).toThrow(cause);
});

test.each(['postgres://u:p,q@a/db', 'postgres://u@/db?host=/run/postgresql'])('%s is left as it is', (url) => {
  expect(connectionString(url)).toBe(url);
});

test('a certificate file that is missing is not taken for an outage', async () => {
  const url = `${await freshDatabase()}?sslmode=verify-full&sslrootcert=${join(scratch(), 'missing.pem')}`;
  await expect(checkConnection(url)).rejects.toThrow(/^DATABASE_URL cannot be used: .*missing\.pem.*sslrootcert/);
});

test('a server without TLS is not used in the clear unless that is asked for', async () => {
  const url = await freshDatabase();
  await expect(checkConnection(`${url}?sslmode=prefer`)).rejects.toThrow('only sslmode=disable');
  await checkConnection(`${url}?sslmode=disable`);
});

describe.runIf(needs('openssl'))('a server that insists on TLS, with a CA of its own', () => {
  let cluster: Cluster;
  let url: string;
  const withQuery = (query: string, host = '127.0.0.1') =>
    `${url.replace('127.0.0.1', host)}?${query.replace('CA', join(cluster.folder, 'server.crt'))}`;

  beforeAll(async () => {
    cluster = await Cluster.open(scratch(), FOR_TESTS);
    const { folder } = cluster;
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.crt';
    execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'ignore' });
    chownSync(join(folder, 'server.key'), statSync(folder).uid, statSync(folder).gid);
    writeFileSync(join(folder, 'pg_hba.conf'), 'hostssl all all 127.0.0.1/32 scram-sha-256\n');
    appendFileSync(join(folder, 'postgresql.conf'), 'ssl = on\n');
    url = await onFreePort((port) => cluster.start(port, FOR_TESTS).then(() => cluster.url(port)));
  });

  afterAll(() => cluster.stop('immediate'));

  test.each([
    ['sslmode=require', '127.0.0.1', true],
    ['sslmode=require&channel_binding=require', '127.0.0.1', true],
    ['sslMode=Require', '127.0.0.1', true],
    ['sslmode=prefer', '127.0.0.1', true],
    ['sslmode=no-verify', '127.0.0.1', true],
    ['sslmode=require&sslrootcert=CA', '127.0.0.1', false],
    ['sslmode=verify-ca&sslrootcert=CA', '127.0.0.1', false],
    ['sslmode=verify-full&sslrootcert=CA', 'localhost', false],
  ])('takes %s', async (query, host, isUnchecked) => {
    await checkConnection(withQuery(query, host));
    const db = new Database(withQuery(query, host));
    const rows = await db.query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()').finally(() => db.close());
    expect(rows).toEqual([{ ssl: true }]);
    expect(certificateWarning(withQuery(query, host)) !== null).toBe(isUnchecked);
  });

  test.each([
    ['', 'add sslmode='],
    ['sslmode=verify-full', 'self-signed certificate (give'],
    ['sslrootcert=system', 'self-signed certificate (give'],
    ['sslmode=verify-full&sslrootcert=CA', 'does not match'],
    ['sslmode=verify-full&sslrootcert=/missing.pem', '/missing.pem'],
  ])('refuses "%s" with the cause', async (query, cause) => {
    await expect(checkConnection(withQuery(query))).rejects.toThrow(cause);
  });
});
