import { toOldestShape, toPresentShape, type Reshape } from '../events/revisions.js';
import type { Run } from '../runs/run.js';
import type { EntityKind } from './entities.js';

/**
 * How each kind's projected state has changed shape, oldest first. A new optional field needs no entry.
 * State may outgrow an older shape only through an event of the newer revision, which keeps older pods off its tree.
 */
const reshapes: Partial<Record<EntityKind, readonly Reshape[]>> = {
  run: [
    {
      revision: 2,
      // Both work in place, since copying a run costs more than parsing it.
      upcast: (older) => Object.assign(older, { cutAnswer: null, fallbackModel: null }),
      downcast: (run: Run) =>
        run.cutAnswer || run.fallbackModel
          ? null
          : Object.assign(run, { cutAnswer: undefined, fallbackModel: undefined }),
    },
  ],
};

/** In the oldest version that holds it, so that older pods can share the row. Version 1 carries no mark. May change `state`. */
export function toStoredState(kind: EntityKind, state: object): object {
  const { revision, value } = toOldestShape(reshapes[kind] ?? [], 1, state);
  return revision === 1 ? value : { ...value, stateVersion: revision };
}

/** May change `stored`. */
export function fromStoredState(kind: EntityKind, stored: object): object {
  if (!('stateVersion' in stored)) return toPresentShape(reshapes[kind] ?? [], 1, stored);
  const { stateVersion, ...state } = stored;
  return toPresentShape(reshapes[kind] ?? [], Number(stateVersion), state);
}
