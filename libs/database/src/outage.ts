import pg from 'pg';
import { Refusal } from '#domain/refusal';

const QUERY_CANCELED = '57014';

/** Postgres is away or busy. If this comes from a write, the write may or may not have happened. */
export class Outage extends Refusal {
  constructor(cause: unknown) {
    const wasTooSlow = cause instanceof pg.DatabaseError && cause.code === QUERY_CANCELED;
    super(
      'unavailable',
      wasTooSlow
        ? 'Postgres took too long: ask for less, or try again shortly'
        : 'Postgres is not answering: try again shortly',
    );
    this.cause = cause;
  }
}

/** Hears the cause of each `Outage`, which callers are not told. */
export type OnOutage = (cause: unknown) => void;

// Connection, rollback, resources, operator intervention; lock timeout, idle timeout, read-only after a failover.
const TRANSIENT_SQLSTATE = /^(08|40|53|57|55P03|25P03|25006)/;

/** Postgres's own answer to a statement stays as it is. Anything else is an `Outage`. */
export function classifyError(error: unknown): unknown {
  const isAnswer = error instanceof pg.DatabaseError && !TRANSIENT_SQLSTATE.test(error.code ?? '');
  return isAnswer ? error : new Outage(error);
}
