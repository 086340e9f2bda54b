import type { Event, EventType } from '../events/event.js';
import type { Tree } from '../state/tree.js';
import { evolveItems } from './evolveItems.js';
import type { Evolvers } from './evolver.js';
import { evolveRuns } from './evolveRuns.js';
import { evolveSessions } from './evolveSessions.js';
import { evolveSteps } from './evolveSteps.js';

const evolvers: Evolvers<EventType> = { ...evolveSessions, ...evolveRuns, ...evolveSteps, ...evolveItems };

/** The one way that state changes, live and in a replay. It reads the event and the tree, and nothing else. */
export function evolve<Type extends EventType>(tree: Tree, event: Event<Type>): void {
  evolvers[event.type](tree, event);
  tree.seq = event.seq;
}
