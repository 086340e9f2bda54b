import { Injectable } from '@nestjs/common';
import { InjectDataSource } from '@nestjs/typeorm';
import { DataSource, type SelectQueryBuilder } from 'typeorm';
import { Database } from '#database/database';
import { notFound } from '#domain/refusal';
import type { Run } from '#domain/runs/run';
import type { TreeHead } from '#domain/tree/commit';
import type { Entities, EntityKind } from '#domain/tree/entities';
import { Tree, type Need } from '#domain/tree/tree';
import { ProjectionRow } from '../entities/projectionRow.js';
import { loadEntities } from '../projections/load.js';
import { entityOf, tables, type EntityRow } from '../projections/tables.js';
import { isErased, unindexed, withinTree } from '../queries/lookups.js';
import { runParts } from '../queries/runsById.js';
import type { Part } from '../queries/withinBytes.js';

export type InTree<State> = State & { treeId: string };

export type RowInTree<Kind extends EntityKind> = EntityRow<Kind> & { treeId: string };

export function inTree<Kind extends EntityKind>(kind: Kind, row: RowInTree<Kind>): InTree<Entities[Kind]> {
  return Object.assign(entityOf(kind, row), { treeId: row.treeId });
}

/** Reads any kind of entity by its id. */
@Injectable()
export class ProjectionRepository {
  constructor(
    private readonly db: Database,
    @InjectDataSource() private readonly source: DataSource,
  ) {}

  async find<Kind extends EntityKind>(
    kind: Kind,
    treeId: string,
    id: string,
  ): Promise<InTree<Entities[Kind]> | undefined> {
    const row = await this.select(kind)
      .where(`id = :id AND ${withinTree(tables[kind].name, ':treeId')}`, { id, treeId })
      .getOne();
    return row ? inTree(kind, row) : undefined;
  }

  /** In the order of `ids`, without those that do not exist, about `maxBytes` at a time. There is always one part. */
  async *runParts(treeId: string, ids: readonly string[], maxBytes?: number): AsyncGenerator<Part<InTree<Run>>, void> {
    for await (const { rows, hasMore } of runParts(this.db, treeId, ids, maxBytes)) {
      yield { rows: rows.map((run) => Object.assign(run, { treeId })), hasMore };
    }
  }

  /** For an entity that is known to exist. */
  async get<Kind extends EntityKind>(kind: Kind, treeId: string, id: string): Promise<InTree<Entities[Kind]>> {
    const entity = await this.find(kind, treeId, id);
    if (!entity) throw notFound(kind, id);
    return entity;
  }

  /** For the kinds whose id is unique across trees. Another tenant's is not found. */
  async findInTenant<Kind extends 'run' | 'item' | 'delegation'>(
    kind: Kind,
    tenant: string,
    id: string,
  ): Promise<{ entity: InTree<Entities[Kind]>; erased: boolean } | undefined> {
    const { entities, raw } = await this.select(kind)
      .addSelect(isErased('e.tree_id'), 'erased')
      .where(`id = :id AND ${unindexed('tenant = :tenant')}`, { id, tenant })
      .getRawAndEntities<{ erased: boolean }>();
    return entities[0] && { entity: inTree(kind, entities[0]), erased: raw[0]?.erased === true };
  }

  /** The tree as a decider would see it, with `needs` and the sessions around them loaded. */
  async loadTree(treeId: string, needs: readonly Need[]): Promise<{ tree: Tree; head: TreeHead } | undefined> {
    const loaded = (await loadEntities(this.db, new Map([[treeId, needs]]))).get(treeId);
    if (!loaded || loaded.head.erased) return undefined;
    const tree = new Tree(loaded.head.rootKey, loaded.head.seq);
    tree.load(needs, loaded.found);
    return { tree, head: loaded.head };
  }

  private select<Kind extends EntityKind>(kind: Kind): SelectQueryBuilder<ProjectionRow<Kind>> {
    return this.source.getRepository<ProjectionRow<Kind>>(tables[kind].rowClass).createQueryBuilder('e');
  }
}
