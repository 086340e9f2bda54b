import { cluster, identity, spawning } from '../admin.js';
import type { Endpoint } from '../endpoint.js';

export const adminEndpoints = {
  whoAmI: {
    method: 'GET',
    path: '/v1/me',
    access: 'read',
    summary: 'Describe the key in use',
    answer: identity,
  },
  getSpawning: {
    method: 'GET',
    path: '/v1/admin/spawning',
    access: 'admin',
    summary: 'Read the spawn pause',
    answer: spawning,
  },
  setSpawning: {
    method: 'PUT',
    path: '/v1/admin/spawning',
    access: 'admin',
    summary: 'Pause or resume spawning, for the whole deployment',
    body: spawning,
    answer: spawning,
  },
  listWorkers: {
    method: 'GET',
    path: '/v1/admin/workers',
    access: 'admin',
    summary: 'List live workers, their runs and the queues',
    answer: cluster,
  },
} as const satisfies Record<string, Endpoint>;
