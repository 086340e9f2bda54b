import { afterEach, expect, onTestFinished } from 'vitest';
import { getCurrentTest } from 'vitest/suite';
import { startDeployment, type Offshoot, type OffshootOptions } from './deployment.js';

export { KEY, PROVIDER_KEY, type Offshoot, type OffshootOptions } from './deployment.js';

const SHOWN_OUTPUT = 20_000;
const inUse = new Set<Offshoot>();

// Registered when a test file imports this module, so it covers every test of that file.
afterEach(({ task }) => {
  const faults = [...inUse].flatMap(({ model }) => model.faults.splice(0));
  if (task.result?.state === 'fail' || faults.length > 0) {
    for (const offshoot of inUse) console.error(offshoot.output().slice(-SHOWN_OUTPUT));
  }
  expect(faults, 'requests that the scripted model refused').toEqual([]);
});

/**
 * Runs the built product. Started inside a test, it ends with that test; started in `beforeAll`, close it in
 * `afterAll`. A test that fails prints what the pods said, and a transcript that the model refuses fails the test.
 */
export async function startOffshoot(options: OffshootOptions = {}): Promise<Offshoot> {
  const starting = startDeployment(options).then((deployment) => {
    const offshoot: Offshoot = {
      ...deployment,
      close() {
        inUse.delete(offshoot);
        return deployment.close();
      },
    };
    inUse.add(offshoot);
    return offshoot;
  });
  // Vitest's "current test" is a global, which tests that run concurrently would mix up: those close their own.
  const test = getCurrentTest();
  if (test && !test.concurrent) onTestFinished(async () => (await starting.catch(() => null))?.close());
  return starting;
}
