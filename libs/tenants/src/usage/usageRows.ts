import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('usage_entries')
export class UsageEntryRow {
  @PrimaryColumn('uuid')
  treeId!: string;

  @PrimaryColumn('integer')
  seq!: number;

  @Column('text')
  tenant!: string;

  @Column('timestamptz')
  at!: Date;

  @Column('text', { nullable: true })
  model!: string | null;

  @Column('text')
  agentId!: string;

  @Column('text')
  rootAgentId!: string;

  @Column('text', { nullable: true })
  sessionKey!: string | null;

  @Column('jsonb', { nullable: true })
  metadata!: Record<string, string> | null;

  @Column('bigint')
  input!: string;

  @Column('bigint')
  output!: string;

  @Column('bigint')
  cacheRead!: string;

  @Column('bigint')
  cacheWrite!: string;

  @Column('numeric', { nullable: true })
  costUsd!: string | null;

  @Column('boolean')
  estimated!: boolean;

  @Column('bytea', { nullable: true })
  key!: Buffer | null;

  @Column('integer', { nullable: true })
  lastSeq!: number | null;

  @Column('integer')
  count!: number;
}

@Entity('usage_cursors')
export class UsageCursorRow {
  @PrimaryColumn('uuid')
  treeId!: string;

  @Column('integer')
  seq!: number;

  @Column('boolean')
  sealed!: boolean;
}

@Entity('usage_days')
export class UsageDayRow {
  @PrimaryColumn('text')
  tenant!: string;

  @PrimaryColumn('date')
  day!: string;

  @Column('bigint')
  tokens!: string;

  @Column('numeric')
  costUsd!: string;

  @Column('bigint')
  runs!: string;
}
