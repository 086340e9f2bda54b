import type { CommandConfig } from '#config/config';
import type { Redactor } from '#config/redact';
import type { TokenCounts } from '#domain/model';
import type { SessionOptions } from './session.js';
import type { HarnessUpdate, PermissionRequest } from './turn.js';

export interface HarnessOptions extends SessionOptions {
  command: CommandConfig;
  passEnv: readonly string[];
  /** Aborting kills the harness's process group. */
  signal: AbortSignal;
  redact: Redactor;
  /** Whole blocks, redacted and in order, of at most about 16,000 characters. */
  onUpdate(update: HarnessUpdate): void;
  /** Every chunk. */
  onProgress(): void;
  /** A rejection counts as no. Without `canAllowOnce`, a yes cannot be passed on. */
  askPermission(request: PermissionRequest, canAllowOnce: boolean): Promise<boolean>;
}

export interface HarnessReply {
  /** The last visible message. */
  text: string;
  stopReason: string;
  tokens: TokenCounts | null;
}

export interface Harness {
  sessionId: string;
  warnings: string[];
  /** One at a time. After `cancel`, it resolves with what was said so far; a harness that goes on is killed. */
  prompt(text: string, cancel: AbortSignal): Promise<HarnessReply>;
  /** Kills the process group. Never rejects. */
  close(): Promise<void>;
}
