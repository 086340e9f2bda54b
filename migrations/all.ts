import { EventLog } from './001-eventLog.js';
import { Projections } from './002-projections.js';
import { Cluster } from './003-cluster.js';
import { FormatRevisions } from './004-formatRevisions.js';
import { RateLimits } from './005-rateLimits.js';
import { Files } from './006-files.js';
import { Schedules } from './007-schedules.js';
import { JobTrials } from './008-jobTrials.js';
import { AdminEvents } from './009-adminEvents.js';
import { Usage } from './010-usage.js';
import { Erasures } from './011-erasures.js';
import { ProviderStates } from './012-providerStates.js';
import { Chat } from './013-chat.js';
import { LaneAdmissions } from './014-laneAdmissions.js';
import { UsageByMinute } from './015-usageByMinute.js';

/** A released migration is never edited: add another. */
export const migrations = [
  EventLog,
  Projections,
  Cluster,
  FormatRevisions,
  RateLimits,
  Files,
  Schedules,
  JobTrials,
  AdminEvents,
  Usage,
  Erasures,
  ProviderStates,
  Chat,
  LaneAdmissions,
  UsageByMinute,
];
