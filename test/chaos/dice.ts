import { hash } from 'node:crypto';

/** Seeded chance. Each name has a stream of its own, so what it draws does not depend on how others were scheduled. */
export class Dice {
  private draws = 0;

  constructor(private readonly name: string) {}

  for(name: string): Dice {
    return new Dice(`${this.name}/${name}`);
  }

  /** From `min` to `max`, both included. */
  int(min: number, max: number): number {
    return min + (parseInt(hash('sha256', `${this.name}#${this.draws++}`).slice(0, 8), 16) % (max - min + 1));
  }

  oneIn(count: number): boolean {
    return this.int(1, count) === 1;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.int(0, items.length - 1)]!;
  }

  /** All of the items in a shuffled order, then all of them again, and so on. */
  *deal<Item>(items: readonly Item[]): Generator<Item, never> {
    for (;;) {
      const deck = [...items];
      while (deck.length > 0) yield deck.splice(this.int(0, deck.length - 1), 1)[0]!;
    }
  }
}
