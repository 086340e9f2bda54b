import { Inject, Injectable } from '@nestjs/common';
import type { MessageAnswer, MessageRequest } from '#contracts/sessions';
import { Refusal } from '#domain/refusal';
import { receiveMessage } from '#domain/sessions/messages';
import { agentIdOf } from '#domain/sessions/session';
import { assertKeyMayUse } from '#domain/spawning/agents';
import { assertKnownChannel } from '#domain/sessions/sessions';
import { quote } from '#domain/text/quote';
import type { Decider } from '#domain/tree/decision';
import type { Route } from '#domain/values';
import { deferRefusal, Requests } from '#event-store/requests';
import { TreeFiles } from '#files/treeFiles';
import type { Caller, Requester } from '#tenants/caller';
import { firstWord, says, SLASH_COMMANDS, type SlashCommand } from './command.js';

@Injectable()
export class MessageService {
  constructor(
    @Inject(SLASH_COMMANDS) private readonly commands: readonly SlashCommand[],
    private readonly requests: Requests,
    private readonly files: TreeFiles,
  ) {}

  /** Gives a message to a session's model, or runs it if it is a slash command. */
  send(caller: Caller, session: Requester, request: MessageRequest): Promise<MessageAnswer> {
    return this.requests.submit(caller, session, () => this.prepare(session, request));
  }

  async prepare(
    session: Requester,
    { text, route, attachments: fileIds, literal }: MessageRequest,
  ): Promise<Decider<MessageAnswer>> {
    if (!literal && text.trimStart().startsWith('/')) {
      if (fileIds?.length) throw new Refusal('invalid_request', 'a slash command takes no attachments');
      return this.prepareCommand(session, text, route ?? null);
    }
    const attachments = await this.files.attach(session, fileIds);
    return (d) => {
      const received = receiveMessage(d, session.sessionKey, text, route ?? null, attachments);
      // A thread may lead to the session of another agent.
      assertKeyMayUse(session.permittedAgents, agentIdOf(received.sessionKey));
      return received;
    };
  }

  /** A person reads the answer in a chat, so a refusal is an answer like any other. */
  private async prepareCommand(session: Requester, text: string, route: Route | null): Promise<Decider<MessageAnswer>> {
    const [word, rest] = firstWord(text.trim().slice(1));
    const name = word.toLowerCase();
    const command = this.commands.find(({ names }) => names.includes(name));
    const decider = await deferRefusal(() => command?.prepare({ session, rest, route }) ?? says(this.help(name)));
    const { sessionKey } = session;
    return (d) => {
      assertKnownChannel(d, route);
      try {
        return { sessionKey, text: d.atomically(decider) };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return { sessionKey, text: `Not done: ${error.message}` };
      }
    };
  }

  private help(name: string): string {
    const heading = name === 'help' ? 'Commands:' : `There is no command ${quote(`/${name}`, 40)}. These exist:`;
    return [heading, ...this.commands.map(({ usage }) => usage)].join('\n');
  }
}
