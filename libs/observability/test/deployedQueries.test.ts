import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Metrics } from '../src/metrics.js';

const metrics = new Metrics();

test.each(['deploy/alerts.yaml', 'deploy/autoscaling.yaml'])('%s asks only for metrics that exist', async (file) => {
  const declared = [...(await metrics.render([])).matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name);
  const asked = readFileSync(file, 'utf8').match(/offshoot_\w+/g) ?? [];
  expect(asked.length).toBeGreaterThan(0);
  expect(asked.filter((name) => !declared.includes(name.replace(/_bucket$/, '')))).toEqual([]);
});

test('a status is counted from zero, so that `increase` sees the first runs that end so', async () => {
  expect(await metrics.render([])).toContain('offshoot_runs_total{status="failed"} 0');
});
