import type { ModelRequest } from '#domain/model';
import type { Draft } from '../draft.js';
import { Failure } from '../failure.js';
import { pause } from '../pause.js';
import { nextStep } from './nextStep.js';

/** The offline test mode: acts out the next step of the directives in the transcript. */
export async function scriptedReply(request: ModelRequest, draft: Draft, signal: AbortSignal): Promise<void> {
  let hasSpoken = false;
  for (const [index, directive] of nextStep(request).entries()) {
    switch (directive.kind) {
      case 'say':
        if (hasSpoken) draft.say('\n');
        for (const word of directive.text.split(/(?<= )/)) draft.say(word);
        hasSpoken = true;
        break;
      case 'think':
        draft.think(index, directive.text);
        break;
      case 'wait':
        await pause(directive.seconds * 1000, signal);
        break;
      case 'call':
        Object.assign(draft.call(index), {
          id: `call_${request.messages.length}_${index}`,
          name: draft.hold(directive.name),
          arguments: draft.hold(directive.arguments),
        });
        break;
      case 'fail':
        throw new Failure('refused', directive.text);
    }
  }
  draft.finish = 'stop';
}
