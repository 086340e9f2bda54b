import { createInterface } from 'node:readline';
import { OffshootError } from '#client/errors';
import { LONG_POLL_SECONDS } from '#client/feeds';
import type { Offshoot } from '#client/offshoot';
import type { SessionHandle } from '#client/session';
import type { StoredEvent } from '#domain/events/event';
import { connect } from './connect.js';
import { titleOf, waitNote } from './describeRun.js';
import { isTerminal, note, print, printJsonLine, type JsonOption } from './output.js';
import { nameAndAgent } from './targets.js';
import { headOf } from './watchTree.js';

interface ChatOptions extends JsonOption {
  session: string;
  agent?: string;
  model?: string;
}

/** Writes one thing for the person to see. */
type Show = (write: () => void) => void;

interface Conversation {
  offshoot: Offshoot;
  session: SessionHandle;
  /** What came before this `seq` is not shown again. */
  after: number;
  send: (text: string, show: Show) => Promise<void>;
  tell: (event: StoredEvent, show: Show) => void;
}

export async function chat({ session: name, agent, model, json }: ChatOptions): Promise<void> {
  const offshoot = await connect({ retries: Infinity });
  const session = await offshoot.session({ kind: 'hosted', ...nameAndAgent(name, agent), model });
  for (const warning of session.warnings) note(warning, 'yellow');
  const { after } = await headOf(offshoot, session.id);
  const reply = (answer: { text: string; seq?: number }): void => (json ? printJsonLine(answer) : print(answer.text));
  const titles = new Map<string | null, string>();

  const conversation: Conversation = {
    ...{ offshoot, session, after },
    async send(message, show) {
      const { text } = await session.send(message);
      if (text !== undefined) show(() => reply({ text }));
    },
    tell(event, show) {
      const { type, data, seq, runId, sessionKey } = event;
      const isTurn = sessionKey === session.key;
      if (type === 'reply.recorded') show(() => reply({ seq, text: data.text }));
      const waiting = waitNote(offshoot.url, event);
      if (waiting) show(() => note(waiting, 'yellow'));
      if (type === 'run.spawned' && !isTurn) {
        titles.set(runId, titleOf(data));
        show(() => note(`↳ started: ${titleOf(data)}`));
      }
      if (type !== 'run.completed') return;
      if (!isTurn) show(() => note(`↳ ${data.status}: ${titles.get(runId) ?? runId}`));
      else if (data.error) show(() => note(`The turn ended ${data.status}: ${data.error?.message}`, 'red'));
    },
  };
  await (process.stdin.isTTY && isTerminal(process.stderr) ? atTerminal(conversation) : fromPipe(conversation));
}

/** Replies appear above the prompt whenever they come, and what was being typed stays. */
async function atTerminal({ session, after, send, tell }: Conversation): Promise<void> {
  const input = createInterface({ input: process.stdin, output: process.stderr, prompt: '> ' });
  const left = new AbortController();
  input.once('close', () => left.abort());
  const show: Show = (write) => {
    const { rows } = input.getCursorPos();
    process.stderr.write(`\r${rows > 0 ? `\x1b[${rows}A` : ''}\x1b[J`);
    write();
    // readline redraws from as many rows up as its text took before.
    process.stderr.write('\n'.repeat(rows));
    if (!left.signal.aborted) input.prompt(true);
  };

  async function listen(): Promise<void> {
    for await (const event of session.events({ after, signal: left.signal })) tell(event, show);
  }

  async function talk(): Promise<void> {
    for await (const line of input) {
      if (!left.signal.aborted) input.prompt(true);
      if (!line.trim()) continue;
      await send(line, show).catch((error: unknown) => {
        if (!(error instanceof OffshootError)) throw error;
        show(() => note(error.message, 'red'));
      });
    }
  }

  show(() => note(`${session.key}: /agents shows the sub-agents, /stop stops them, Ctrl-D leaves them working.`));
  const listening = listen().catch((error: unknown) => {
    if (!left.signal.aborted) throw error;
  });
  await Promise.all([listening, talk()]).finally(() => input.close());
  process.stderr.write('\n');
}

/** Each line is a message. The next is sent once the agent and all its sub-agents have finished. */
async function fromPipe({ offshoot, session, after, send, tell }: Conversation): Promise<void> {
  const params = { key: session.id };
  const show: Show = (write) => write();
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (!line.trim()) continue;
    await send(line.trim(), show);
    for (let settled = false; !settled;) {
      const { activeRunId, activeDescendants } = await offshoot.call('getSession', { params });
      const idle = activeRunId === null && activeDescendants === 0;
      const page = await offshoot.call('readEvents', { params, query: { after, wait: idle ? 0 : LONG_POLL_SECONDS } });
      for (const event of page.events as StoredEvent[]) {
        tell(event, show);
        if (event.type === 'run.completed' && event.sessionKey === session.key && event.data.error)
          process.exitCode = 2;
      }
      after = page.nextAfter;
      settled = idle && !page.hasMore;
    }
  }
}
