import { useMemo, useState, type ReactNode } from 'react';
import type { Run } from '#contracts/runs';
import type { StoredEvent } from '#domain/events/event';
import type { LiveTree } from '../data/liveTree.js';
import { useDraft } from '../data/useLiveTree.js';
import { Button } from '../ui/Button.js';
import { transcriptEntries, type Entry } from './entries.js';
import { PromptDialog } from './PromptDialog.js';
import { HarnessUpdate, Input, StepView, Summary } from './StepView.js';

const PAGE = 100;

interface Props {
  tree: LiveTree;
  run: Run;
  events: StoredEvent[];
  /** `Infinity` when live. */
  throughSeq: number;
}

export function Transcript({ tree, run, events, throughSeq }: Props): ReactNode {
  const [promptStep, setPromptStep] = useState<number | null>(null);
  const [shown, setShown] = useState(PAGE);
  const draft = useDraft(tree, throughSeq === Infinity ? run.runId : undefined);
  const { entries, pendingSteers } = useMemo(
    () => transcriptEntries(events.filter(({ seq }) => seq <= throughSeq)),
    [events, throughSeq],
  );
  const lastStep = entries.findLast(({ is }) => is === 'step');

  function show(entry: Entry): ReactNode {
    if (entry.is === 'remark')
      return (
        <p key={entry.seq} className="note">
          {entry.text}
        </p>
      );
    if (entry.is === 'harness') return <HarnessUpdate key={entry.seq} {...entry.update} />;
    if (entry.is === 'summary') return <Summary key={entry.seq} {...entry.summary} />;
    return (
      <StepView
        key={entry.seq}
        treeId={tree.id}
        step={entry}
        draft={draft?.step === entry.number ? draft : undefined}
        runStatus={entry === lastStep && !run.endedAt ? run.status : null}
        byHarness={run.harnessSessionId !== null}
        onPrompt={setPromptStep}
      />
    );
  }

  return (
    <>
      {!lastStep && run.task && <Input kind="task" text={run.task} />}
      {entries.length > shown && <Button onClick={() => setShown(shown + PAGE)}>Show earlier steps</Button>}
      {entries.slice(-shown).map(show)}
      {pendingSteers.map((text, index) => (
        <Input key={index} kind="steer" remark="waits for the next step" text={text} />
      ))}
      {promptStep !== null && <PromptDialog runId={run.runId} step={promptStep} onClose={() => setPromptStep(null)} />}
    </>
  );
}
