import { LRUCache } from 'lru-cache';
import type { Need } from '#domain/tree/tree';

interface KnownSpec {
  spec: unknown;
  chars: number;
  /** The tree's count of repairs when it was read. Only a rebuild can change a spec. */
  repairs: number;
}

interface SpecsOfLoad {
  /** `<batch id> <repairs>` for each spec that need not be read. */
  known: string[];
  /** Keeps the spec of a batch's row, or puts it in if its `json` was left out. Returns its size. */
  share(row: { spec: unknown; state: { id: string } }, json: string | null, repairs: number): number;
}

/**
 * A batch's spec lists all its runs, and each run's end needs it. Pods that take turns on a tree would otherwise read it
 * again for each, at a cost that grows with the square of the batch.
 */
export class BatchSpecs {
  private readonly byId = new LRUCache<string, KnownSpec>({
    maxSize: 8 * 2 ** 20,
    sizeCalculation: ({ chars }) => chars,
  });

  forLoad(needs: readonly Need[]): SpecsOfLoad {
    // The cache may drop one while the query runs.
    const held = new Map<string, KnownSpec>();
    for (const { kind, id } of needs) {
      const known = kind === 'delegation' && this.byId.get(id);
      if (known) held.set(id, known);
    }
    return {
      known: [...held].map(([id, { repairs }]) => `${id} ${repairs}`),
      share: (row, json, repairs) => {
        const known = json === null ? held.get(row.state.id) : { spec: row.spec, chars: json.length, repairs };
        if (!known) throw new Error(`batch ${row.state.id} has no spec: run "offshoot projections check"`);
        this.byId.set(row.state.id, known);
        row.spec = known.spec;
        return known.chars;
      },
    };
  }
}
