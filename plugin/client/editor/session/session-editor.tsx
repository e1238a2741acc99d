// A session's own flow: the editor, with the controls that run it.
import {
  CircleStop,
  FlaskConical,
  FolderDown,
  FolderUp,
  History,
  Library,
  Pause,
  Play,
  RotateCcw,
  StepForward,
} from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Document, SessionFlow } from '../../../protocol.generated.ts'
import { folderOf } from '../../panel/workspace.ts'
import {
  BudgetDialog,
  Button,
  Confirm,
  call,
  common,
  IconButton,
  InputsDialog,
  isActive,
  type JsonObject,
  type LiveRun,
  navigate,
  Part,
} from '../../shared/index.ts'
import { stepsOf } from '../draft/graph.ts'
import { Editor } from '../editor.tsx'
import { t } from '../words.ts'
import { useLiveEdits } from './live-edits.ts'
import { RunNotices } from './run-notices.tsx'
import { SessionFlowsDialog } from './session-flows.tsx'

interface Start {
  from?: string
  dry?: boolean
}

/** Inputs that are needed before something can be done. */
interface Asking {
  inputs: JsonObject
  action: string
  act(values?: JsonObject): unknown
}

type Opened = Asking | { save: Document } | 'load' | 'budget' | 'others'

/** By session, so that the form offers what was last typed. */
const lastInputs = new Map<string, JsonObject>()

export function SessionEditor({ stored, live }: { stored: SessionFlow; live: LiveRun }): ReactNode {
  const { session, document } = stored
  const { run, visits } = live
  const [opened, setOpened] = useState<Opened>()
  const [ending, setEnding] = useState<{ action: string; act(): unknown }>()
  const close = () => setOpened(undefined)
  const { source, bench, ran, gap, hasAddedSteps } = useLiveEdits(stored, run)
  const active = isActive(run?.state)
  const hasSteps = Object.keys(stepsOf(document.flow ?? {})).length > 0

  /** What is acted on must be what is shown. If it cannot be saved, the editor says why. */
  const whenSaved = async (act: (saved: Document) => unknown) => {
    if (await bench.draft.flush()) await act((await call('session.get', { session })).document)
  }

  const askFor = (asking: Asking) => (Object.keys(asking.inputs).length ? setOpened(asking) : asking.act())

  const launch = async ({ from, dry }: Start, inputs?: JsonObject) => {
    if (inputs) lastInputs.set(session, inputs)
    // Not afterwards, when the person may have selected a step to add to.
    bench.refit()
    await call('session.start', { session, from, inputs, rehearsal: dry ? {} : undefined })
  }

  const start = (how: Start) =>
    whenSaved(async (saved) => {
      const faulty = saved.problems.find(({ severity }) => severity === 'error')
      if (faulty) bench.inspectStepOf(faulty)
      const target = { source: { text: saved.text } }
      const inputs = await call('flow.inputs', { target, cwd: folderOf(session), from: how.from })
      return askFor({ inputs, action: how.dry ? t('rehearse') : common('start'), act: (values) => launch(how, values) })
    })

  /** Gives the run the flow as it is shown, with the inputs that this newly needs. */
  const hand = (method: 'run.resume' | 'run.edit', id: string) =>
    whenSaved(async () => {
      const action = method === 'run.edit' ? t('apply') : common('resume')
      const act = (inputs?: JsonObject) => call(method, { id, inputs })
      return askFor({ inputs: await call('run.inputs', { id }), action, act })
    })

  const resume = (id: string) => (run?.reason?.code === 'budget' ? setOpened('budget') : hand('run.resume', id))

  /** For what stops a paused run. */
  const askIfPaused = (action: string, act: () => unknown) => () =>
    run?.state === 'paused' ? setEnding({ action, act }) : act()

  const resumable = run && !active && run.state !== 'done' && !run.dry
  const hasMore = run?.state === 'done' && !run.dry && (hasAddedSteps || !!run.failedItems)
  const toolbar = (
    <div className="tw-row tw-wrap">
      {run && active && (
        <Button small icon={Pause} onClick={() => call('run.pause', { id: run.id })}>
          {common('pause')}
        </Button>
      )}
      {resumable && (
        <Button small variant="primary" icon={Play} onClick={() => resume(run.id)}>
          {common('resume')}
        </Button>
      )}
      {run && (active || run.state === 'paused') ? (
        <Button small icon={CircleStop} onClick={() => call('run.stop', { id: run.id })}>
          {common('stop')}
        </Button>
      ) : (
        <>
          <Button
            small
            variant={resumable ? 'outline' : 'primary'}
            icon={resumable ? undefined : Play}
            disabled={!hasSteps}
            onClick={() => start({})}
          >
            {resumable ? t('startOver') : common('start')}
          </Button>
          {!resumable && (
            <Button
              small
              icon={FlaskConical}
              title={t('rehearseHint')}
              disabled={!hasSteps}
              onClick={() => start({ dry: true })}
            >
              {t('rehearse')}
            </Button>
          )}
        </>
      )}
      {hasMore && (
        <Button small icon={StepForward} onClick={() => resume(run.id)}>
          {t(run.failedItems ? 'retryItems' : 'runAdded')}
        </Button>
      )}
      {run && !active && (
        <IconButton
          icon={RotateCcw}
          label={t('reset')}
          onClick={askIfPaused(t('reset'), () => call('session.reset', { session }))}
        />
      )}
    </div>
  )

  return (
    <>
      <Editor
        source={source}
        live={{ ...live, flow: ran }}
        session={session}
        toolbar={toolbar}
        notices={
          run && (
            <RunNotices
              run={run}
              visits={visits}
              gap={gap}
              onApply={() => hand('run.edit', run.id)}
              onReveal={(step) => bench.inspectStepOf({ step })}
              onRaiseBudget={() => setOpened('budget')}
            />
          )
        }
        empty={
          <>
            <Button small variant="ghost" icon={History} onClick={() => setOpened('others')}>
              {t('sessionFlows')}
            </Button>
            <Part name="Starters" session={session} />
          </>
        }
        stepActions={(from) => [
          {
            label: t('startHere'),
            icon: Play,
            disabled: active,
            onSelect: askIfPaused(t('startHere'), () => start({ from })),
          },
        ]}
        flowActions={[
          {
            label: t('saveToLibrary'),
            icon: FolderUp,
            disabled: !hasSteps,
            onSelect: () => whenSaved((save) => setOpened({ save })),
          },
          { label: t('loadFromLibrary'), icon: FolderDown, disabled: active, onSelect: () => setOpened('load') },
          { label: t('sessionFlows'), icon: History, onSelect: () => setOpened('others') },
          { label: t('openLibrary'), icon: Library, onSelect: navigate.library },
        ]}
      />
      {ending && (
        <Confirm
          danger
          title={t('endPaused')}
          action={ending.action}
          onConfirm={ending.act}
          onClose={() => setEnding(undefined)}
        >
          {t('endPausedHint')}
        </Confirm>
      )}
      {opened === 'others' && <SessionFlowsDialog onClose={close} />}
      {opened === 'load' && <Part name="LoadFromLibrary" session={session} onClose={close} />}
      {opened === 'budget' && run && <BudgetDialog run={run} onClose={close} />}
      {typeof opened === 'object' &&
        ('save' in opened ? (
          <Part name="SaveToLibrary" session={session} document={opened.save} onClose={close} />
        ) : (
          <InputsDialog
            title={t('inputs')}
            action={opened.action}
            schemas={opened.inputs}
            initial={lastInputs.get(session)}
            onSubmit={opened.act}
            onClose={close}
          />
        ))}
    </>
  )
}
