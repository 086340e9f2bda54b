import { noFields, waitQuery } from '../common.js';
import type { Endpoint } from '../endpoint.js';
import { controlAnswer, steerAnswer, steerRequest, stopRequest } from '../runs.js';
import { subagentList } from '../sessions.js';
import { delegateAnswer, delegateRequest, delegation, spawnAnswer, spawnRequest } from '../spawning.js';

export const subagentEndpoints = {
  spawn: {
    method: 'POST',
    path: '/v1/sessions/:key/spawn',
    access: 'write',
    summary: 'Start a sub-agent',
    body: spawnRequest,
    answer: spawnAnswer,
    statuses: [202],
  },
  delegate: {
    method: 'POST',
    path: '/v1/sessions/:key/delegate',
    access: 'write',
    summary: 'Start a batch of sub-agents',
    query: waitQuery,
    body: delegateRequest,
    answer: delegateAnswer,
    statuses: [202, 200],
  },
  getDelegation: {
    method: 'GET',
    path: '/v1/delegations/:id',
    access: 'read',
    summary: 'Read a batch',
    query: waitQuery,
    answer: delegation,
  },
  stopDelegation: {
    method: 'POST',
    path: '/v1/delegations/:id/stop',
    access: 'write',
    summary: 'Stop every run of a batch',
    query: waitQuery,
    body: stopRequest,
    answer: delegation,
  },
  listSubagents: {
    method: 'GET',
    path: '/v1/sessions/:key/subagents',
    access: 'read',
    summary: 'List active and recent children',
    answer: subagentList,
  },
  steerSubagent: {
    method: 'POST',
    path: '/v1/sessions/:key/subagents/:target/steer',
    access: 'write',
    summary: 'Steer a descendant',
    body: steerRequest,
    answer: steerAnswer,
    statuses: [202],
  },
  stopSubagent: {
    method: 'POST',
    path: '/v1/sessions/:key/subagents/:target/stop',
    access: 'write',
    summary: 'Stop a descendant, or all',
    body: stopRequest,
    answer: controlAnswer,
    statuses: [202],
  },
  pauseSubagent: {
    method: 'POST',
    path: '/v1/sessions/:key/subagents/:target/pause',
    access: 'write',
    summary: 'Pause a descendant at its next boundary',
    body: noFields,
    answer: controlAnswer,
    statuses: [202],
  },
  resumeSubagent: {
    method: 'POST',
    path: '/v1/sessions/:key/subagents/:target/resume',
    access: 'write',
    summary: 'Resume a paused descendant',
    body: noFields,
    answer: controlAnswer,
    statuses: [202],
  },
} as const satisfies Record<string, Endpoint>;
