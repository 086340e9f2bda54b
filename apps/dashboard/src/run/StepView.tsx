import { Fragment, memo, useState, type ReactNode } from 'react';
import type { EventData } from '#domain/events/event';
import type { StoredFile } from '#domain/files/file';
import type { ModelRef, ToolCall } from '#domain/model';
import { formatTokens } from '#domain/runs/statsLine';
import type { RunStatus } from '#domain/values';
import type { Draft } from '../data/drafts.js';
import { Status } from '../ui/badges.js';
import { Files, ToolImage } from '../ui/Files.js';
import { formatTime } from '../ui/format.js';
import { LongText } from '../ui/LongText.js';
import type { Step } from './entries.js';
import { summariseCall } from './callSummary.js';

/** For the model. Here the input's own caption says as much. */
const TASK_HEADING = /^\[Subagent Task\]\n/;

/** The domain has one too, in a module that would bring zod into the page. */
const modelName = ({ provider, id }: ModelRef): string => `${provider}/${id}`;

interface Props {
  treeId: string;
  step: Step;
  draft: Draft | undefined;
  /** Set only for the step that an unfinished run is at. */
  runStatus: RunStatus | null;
  /** A harness makes its own requests, and its answer is the last of the updates that follow the step. */
  byHarness: boolean;
  onPrompt: (step: number) => void;
}

/** Memoised, because every token renders the transcript again. */
export const StepView = memo(function StepView({
  treeId,
  step,
  draft,
  runStatus,
  byHarness,
  onPrompt,
}: Props): ReactNode {
  const { number, at, inputs, reply, results } = step;
  const thinking = reply ? reply.thinking.map(({ text }) => text).join('\n') : draft?.thinking?.text;
  const facts = [
    formatTime(at),
    reply && `${formatTokens(reply.usage.total)} tokens`,
    reply?.model && modelName(reply.model),
  ];
  return (
    <div className="step" role="group" aria-label={`Step ${number}`}>
      <div className="line step-title">
        <h3>Step {number}</h3>
        <span>{facts.filter(Boolean).join(' · ')}</span>
        {reply?.fallback && <span className="tag warn">fallback</span>}
        {!byHarness && (
          <button type="button" className="link push" onClick={() => onPrompt(number)}>
            Prompt
          </button>
        )}
      </div>
      {inputs.map((input, index) => (
        <Input key={index} {...input} />
      ))}
      {thinking && <Thinking text={thinking} />}
      {reply?.text && !byHarness && <LongText text={reply.text} as="markdown" />}
      {!reply && runStatus === 'running' && (
        <div className="writing">
          <LongText text={draft?.text?.text ?? ''} as="markdown" />
        </div>
      )}
      {reply?.calls.map((call, index) => (
        <Fragment key={index}>
          <Call call={call} result={results.get(index)} pending={runStatus ?? 'no result'} />
          {results.get(index)?.images?.map((image, place) => (
            <ToolImage key={place} treeId={treeId} image={image} />
          ))}
        </Fragment>
      ))}
    </div>
  );
});

function Thinking({ text }: { text: string }): ReactNode {
  return (
    <details className="muted">
      <summary>Thinking</summary>
      <div className="text">{text}</div>
    </details>
  );
}

export function HarnessUpdate({ kind, text }: EventData<'harness.updated'>): ReactNode {
  if (kind === 'thinking') return <Thinking text={text} />;
  return <LongText text={text} as={kind.startsWith('tool') ? 'code' : 'markdown'} />;
}

export function Summary({ text, model, usage }: EventData<'context.summarised'>): ReactNode {
  return (
    <details className="well">
      <summary>
        Summary of the earlier steps, by {modelName(model)} ({formatTokens(usage.total)} tokens)
      </summary>
      <LongText text={text} as="markdown" />
    </details>
  );
}

interface InputProps {
  kind: string;
  remark?: string;
  text: string;
  attachments?: StoredFile[];
}

export function Input({ kind, remark, text, attachments }: InputProps): ReactNode {
  return (
    <div className="well input" data-kind={kind}>
      <small>{remark ? `${kind}: ${remark}` : kind}</small>
      <LongText text={kind === 'task' ? text.replace(TASK_HEADING, '') : text} />
      <Files files={attachments} />
    </div>
  );
}

interface CallProps {
  call: ToolCall;
  result: EventData<'tool.finished'> | undefined;
  /** What to say while there is no result. */
  pending: string;
}

function Call({ call, result, pending }: CallProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="call" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="line">
        <code className="clip">
          <b>{call.name}</b> {summariseCall(call.arguments)}
        </code>
        <span className="push line fixed">
          <Status status={result?.status ?? pending} />
        </span>
      </summary>
      {open && <LongText text={call.arguments} as="code" />}
      {open && result && <LongText text={result.text || '(no output)'} as="code" />}
    </details>
  );
}
