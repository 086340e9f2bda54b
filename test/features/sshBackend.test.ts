import { expect, onTestFinished, test } from 'vitest';
import { tool } from '#test/model';
import { startOffshoot } from '#test/offshoot';
import { needs } from '#test/programs';
import { startSshd } from '#test/sshd';
import { until } from '#test/until';

test.runIf(needs('sshd'))('a run waits out an ssh failure in the queue', async () => {
  const sshd = await startSshd();
  onTestFinished(() => sshd.stop());
  const app = await startOffshoot({
    config: { tools: { exec: { backend: 'ssh', ssh: sshd.ssh } }, cluster: { sweepSeconds: 1 } },
    answer: ({ toolResults: [text] }) => (text ? { text } : tool('exec', { command: 'echo reached' })),
  });
  const key = await app.session();
  await app.ended((await app.spawn(key, 'before')).runId);

  sshd.setAccess(false);
  const { runId } = await app.spawn(key, 'during');
  await until('a warning with the cause', () => /Permission denied.*runs stay queued/.test(app.output()));
  sshd.setAccess(true);
  expect(await app.ended(runId)).toMatchObject({ error: null, status: 'completed', result: 'reached' });
});
