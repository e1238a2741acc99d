import { ListTree, X } from 'lucide-react'
import { type KeyboardEvent, memo, type ReactNode, useEffect, useMemo, useRef, useState } from 'react'
import type { Flow, Run, Step, VisitView } from '../../../protocol.generated.ts'
import {
  Button,
  common,
  type Editing,
  Field,
  type FlowEditorProps,
  IconButton,
  Input,
  kindLabel,
  type LiveRun,
  Menu,
  NameInput,
  Notice,
  Part,
  portLabel,
  Segmented,
  Select,
  stateLabel,
  TextLeafContext,
  useLanguage,
} from '../../shared/index.ts'
import { KindTile } from '../canvas/card.tsx'
import { stepMenu, useCommands } from '../canvas/commands.ts'
import { StepContext, TemplateInput } from '../code/template-input.tsx'
import { changeStep, place, targets } from '../draft/edits.ts'
import { listed, portsOf, stepIn, stepsOf } from '../draft/graph.ts'
import { holdsSteps, outwards } from '../draft/levels.ts'
import { isOpen } from '../shown-run.ts'
import { problemText, t } from '../words.ts'
import { EditorContext, useEditor, useLevel, useProblems, useView } from '../workbench.ts'
import { StepsPicker } from './controls.tsx'
import { type Change, concerns, Fields, Section, write } from './fields.tsx'
import { FlowForm } from './flow-form.tsx'
import { fieldsOf } from './kinds/index.ts'
import { DETACHED_FIELD, FAILURE_FIELDS, StepForm, WHEN_FIELD } from './step-form.tsx'

const TemplateLeaf = (props: Editing<string> & { 'aria-label': string }) => <TemplateInput mono {...props} />

interface OfStep {
  id: string
  step: Step
}

function useUpdate(id: string): (change: Change, field: string) => void {
  const { bench } = useEditor()
  return (change, field) => bench.edit((flow) => changeStep(flow, id, (step) => change(step) as Step), `${id} ${field}`)
}

function Wiring({ id, step }: OfStep): ReactNode {
  const { bench } = useEditor()
  const rename = (next: string) => bench.rename({ steps: { [id]: next } })
  return (
    <div className="tw-stack">
      <Field label={t('stepId')} hint={t('stepIdHint')}>
        <NameInput
          whenDone
          value={id}
          taken={outwards(bench.level).flatMap(({ flow }) => Object.keys(stepsOf(flow)))}
          onChange={rename}
        />
      </Field>
      {portsOf(step).map((port) => (
        <Field key={port} group label={`${portLabel(port)} →`}>
          <StepsPicker
            label={portLabel(port)}
            ids={listed(step[port])}
            onChange={(ids) =>
              bench.edit((flow) => changeStep(place(flow), id, (before) => ({ ...before, [port]: targets(ids) })))
            }
          />
        </Field>
      ))}
    </div>
  )
}

/** Locks the fields inside while `locked`, and else leaves them as they are. */
function Lock({ locked, children }: { locked: boolean; children: ReactNode }): ReactNode {
  const outer = useEditor()
  const scope = useMemo(() => ({ ...outer, locked: outer.locked || locked }), [outer, locked])
  return (
    <EditorContext.Provider value={scope}>
      <fieldset className="tw-stack" disabled={scope.locked}>
        {children}
      </fieldset>
    </EditorContext.Provider>
  )
}

const StepSettings = memo(function StepSettings({ id, step, atWork }: OfStep & { atWork: boolean }): ReactNode {
  useLanguage()
  const problems = useProblems().filter(({ within, step }) => !within?.length && step === id)
  const { lone } = useLevel()
  const specs = [...fieldsOf(step), WHEN_FIELD, ...FAILURE_FIELDS]
  const update = useUpdate(id)
  const isLoose = step.detached || problems.some(({ code }) => ['unreachable-step', 'unlinked-steps'].includes(code))
  const general = problems.filter((problem) => !specs.some(({ name }) => concerns(problem, name)))
  return (
    <StepContext.Provider value={id}>
      <TextLeafContext.Provider value={TemplateLeaf}>
        {atWork && <Notice>{t('atWork')}</Notice>}
        <Lock locked={atWork}>
          <StepForm values={step} problems={problems} update={update} />
        </Lock>
        {general.map((problem) => (
          <Notice key={problem.field + problem.message} tone={problem.severity === 'error' ? 'bad' : 'warn'}>
            {problemText(problem)}
          </Notice>
        ))}
        {isLoose && <Fields specs={[DETACHED_FIELD]} values={step} problems={[]} update={update} />}
        {!lone && (
          <Section title={t('links')}>
            <Wiring id={id} step={step} />
          </Section>
        )}
      </TextLeafContext.Provider>
    </StepContext.Provider>
  )
})

function StepResult({ run, visits }: { run: Run; visits: VisitView[] }): ReactNode {
  const [chosen, setChosen] = useState<string>()
  const visit = visits.find(({ id }) => String(id) === chosen) ?? visits.at(-1)
  const options = visits.map(({ id, state }, index) => ({
    value: String(id),
    label: `${t('visit', { number: index + 1 })} · ${stateLabel(state)}`,
  }))
  if (!visit) return null
  return (
    <div className="tw-stack tw-inspector-body">
      {visits.length > 1 && (
        <Select aria-label={t('whichVisit')} value={String(visit.id)} options={options} onChange={setChosen} />
      )}
      <Part key={visit.id} name="VisitDetails" run={run} visit={visit} />
    </div>
  )
}

const Settings = ({ children }: { children: ReactNode }): ReactNode => (
  <div className="tw-inspector-body">
    <Lock locked={false}>{children}</Lock>
  </div>
)

interface InspectorProps extends Pick<FlowEditorProps, 'stepActions'> {
  flow: Flow
  live: LiveRun
}

function StepPanel({ id, step, live, stepActions, close }: OfStep & InspectorProps & { close: ReactNode }): ReactNode {
  const { bench, locked, focusCanvas } = useEditor()
  const commands = useCommands()
  const update = useUpdate(id)
  const visits = live.visits.filter((visit) => visit.step === id)
  // The items of an `each` that have not started still take an edit.
  const atWork = !locked && !holdsSteps(step) && !bench.level.outer && visits.some(isOpen)
  const editing = useView((state) => state.inspector?.focus) && !locked
  const [tab, setTab] = useState(editing || (!visits.length && !locked) ? 'settings' : 'result')
  const openSteps = () => {
    focusCanvas()
    bench.open([...bench.level.path, id])
  }
  const tabs = (['settings', 'result'] as const).map((value) => ({ value, label: t(value) }))
  return (
    <>
      <div className="tw-row tw-inspector-head">
        <KindTile kind={step.kind} />
        <Input
          aria-label={t('stepTitle')}
          title={t('stepTitle')}
          disabled={locked}
          placeholder={kindLabel(step.kind)}
          value={step.title ?? ''}
          onChange={(title) => update((before) => write(before, 'title', title || undefined), 'title')}
        />
        {visits.length > 0 && <Segmented label={t('view')} value={tab} options={tabs} onChange={setTab} />}
        <Menu label={t('stepMenu')} items={stepMenu(commands, stepActions?.(id))} />
        {close}
      </div>
      {holdsSteps(step) && (
        <Button small icon={ListTree} className="tw-inspector-open" onClick={openSteps}>
          {t('openSteps')}
        </Button>
      )}
      {tab === 'result' && live.run && visits.length ? (
        <StepResult run={live.run} visits={visits} />
      ) : (
        <Settings>
          <StepSettings key={step.kind} id={id} step={step} atWork={atWork} />
        </Settings>
      )}
    </>
  )
}

export function Inspector(props: InspectorProps): ReactNode {
  const { bench, focusCanvas } = useEditor()
  const inspector = useView((state) => state.inspector)
  const id = useView((state) => state.selected[0] ?? '')
  const step = stepIn(props.flow, id)
  const root = useRef<HTMLElement>(null)
  useEffect(() => {
    if (!inspector?.focus) return
    const fields = root.current?.querySelector('fieldset:enabled')
    const first =
      fields?.querySelector<HTMLElement>('input.tw-input, textarea, .cm-content') ?? fields?.querySelector('select')
    const preferred = fields?.querySelector<HTMLElement>('[data-field="until"] select')
    ;(preferred ?? first ?? root.current)?.focus()
    // Only once: coming back to this session must not take the cursor from the composer.
    bench.show({ inspector: { ...inspector, focus: false } })
  }, [bench, inspector])
  if (!inspector || (inspector.of === 'step' && !step)) return null

  const close = () => {
    focusCanvas()
    bench.show({ inspector: undefined })
    void bench.draft.flush()
  }
  const onKeyDown = (event: KeyboardEvent) => {
    const done = event.key === 'Escape' || (event.key === 'Enter' && (event.ctrlKey || event.metaKey))
    // In a dialog, Enter in a field would submit that dialog's form.
    if (!done && event.key === 'Enter' && event.target instanceof HTMLInputElement) event.preventDefault()
    if (!done || event.nativeEvent.isComposing) return
    event.stopPropagation()
    if (event.defaultPrevented) return
    event.preventDefault()
    close()
  }
  const closeButton = <IconButton icon={X} label={common('close')} onClick={close} />
  return (
    <section
      key={inspector.opened}
      ref={root}
      className="tw-inspector"
      aria-label={t('inspector')}
      tabIndex={-1}
      onKeyDown={onKeyDown}
    >
      {inspector.of === 'step' && step ? (
        <StepPanel id={id} step={step} close={closeButton} {...props} />
      ) : (
        <>
          <div className="tw-row tw-inspector-head">
            <h3 className="tw-grow">{t('flowSettings')}</h3>
            {closeButton}
          </div>
          <Settings>
            <FlowForm flow={props.flow} />
          </Settings>
        </>
      )}
    </section>
  )
}
