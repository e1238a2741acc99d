import { Handle, type NodeProps } from '@xyflow/react'
import { ArrowUpRight, Ellipsis, Flag, Funnel, ListTree, SkipForward } from 'lucide-react'
import { type MouseEvent, memo, type ReactNode, useEffect, useState } from 'react'
import type { Problem, Step, VisitView } from '../../../protocol.generated.ts'
import {
  Badge,
  below,
  call,
  classes,
  Elapsed,
  failedItemsOf,
  formatTokens,
  holdText,
  IconButton,
  isObject,
  jobText,
  KindIcon,
  kindLabel,
  laneText,
  navigate,
  portLabel,
  StatePill,
  said,
  say,
  shortModel,
  useLanguage,
  visitTone,
} from '../../shared/index.ts'
import { listed } from '../draft/graph.ts'
import { holdsSteps } from '../draft/levels.ts'
import { fieldsOf, KINDS, summaryOf } from '../inspector/kinds/index.ts'
import { problemIcon } from '../problems.tsx'
import { isOpen } from '../shown-run.ts'
import { problemText, t } from '../words.ts'
import { useEditor, useView } from '../workbench.ts'
import type { CardNode } from './elements.ts'
import { INLET, outletsOf, type PortBox } from './ports.ts'

/** More than two lines can hold. */
const CARD_CHARS = 200

const boxStyle = ({ x, y, width, height }: typeof INLET) => ({ left: x, top: y, width, height })

export const KindTile = ({ kind }: { kind: Step['kind'] }): ReactNode => (
  <span className="tw-kind" data-group={KINDS[kind].group}>
    <KindIcon kind={kind} />
  </span>
)

function Outlet({ from, box, connected }: { from: string; box: PortBox; connected: boolean }): ReactNode {
  const { bench, locked } = useEditor()
  const port = box.id
  const linking = useView((state) => state.linking?.from === from && state.linking.port === port)
  const click = (event: MouseEvent) => {
    const waiting = bench.view.getState().linking
    // A click that finishes a link counts for the whole card.
    if (locked || (waiting && waiting.from !== from)) return
    event.stopPropagation()
    bench.show({ linking: linking ? undefined : { from, port } })
  }
  return (
    <Handle
      type="source"
      id={port}
      position={box.position}
      style={boxStyle(box)}
      className={classes(
        'tw-port',
        box.labelled && 'tw-port-pill',
        connected && 'tw-port-connected',
        linking && 'tw-port-linking',
      )}
      data-label={port === 'error' ? portLabel(port) : undefined}
      isConnectable={!locked}
      onClick={click}
    >
      {box.labelled && portLabel(port)}
    </Handle>
  )
}

/** What a rehearsed step would have been given. */
function useRehearsed(run: string | undefined, { id, endedAt }: VisitView): string | undefined {
  const [given, setGiven] = useState<string>()
  useEffect(() => {
    if (!run || endedAt === undefined) return
    const show = (input: unknown) => {
      const main = isObject(input) ? (input.text ?? input.command ?? input.url ?? input.note) : undefined
      setGiven(typeof main === 'string' ? main : undefined)
    }
    call('visit.get', { id: run, visit: id }).then(({ input }) => show(input), show)
  }, [run, id, endedAt])
  return run && given
}

function outcomeOf(visit: VisitView): string | undefined {
  const { hold, error, gaveUp, round = 0, missing, port, reason, preview } = visit
  if (hold && visit.state === 'waiting') return holdText(visit)
  if (error) return said(error)
  if (gaveUp) return t('gaveUp', { count: round })
  if (visit.excused) return said(visit.excused)
  if (missing?.length) return t('missing', { names: missing.join(', ') })
  if (port && port !== 'next') return [`→ ${portLabel(port)}`, reason].filter(Boolean).join(' · ')
  return jobText(visit) ?? preview
}

function VisitLines({ visit, step, rehearsal }: { visit: VisitView; step: Step; rehearsal?: string }): ReactNode {
  const { hold, lanes, round, model, usage, error, gaveUp, missing } = visit
  const rehearsed = useRehearsed(rehearsal, visit)
  const outcome = ((!error && rehearsed) || outcomeOf(visit) || summaryOf(step)).slice(0, CARD_CHARS)
  const facts = [
    round && t('round', { round }),
    laneText(visit),
    usage?.tokens && `${formatTokens(usage.tokens)} tok`,
    model && shortModel(model),
    visit.job?.status.is === 'ended' && visit.job.worker,
  ].filter(Boolean)
  const open = isOpen(visit)
  const timed = open || visit.endedAt !== undefined
  return (
    <>
      {hold?.for === 'person' && open ? (
        <button type="button" className="tw-link tw-row nodrag" onClick={() => navigate.session(hold.session)}>
          {outcome}
          <ArrowUpRight size={12} />
        </button>
      ) : (
        <div
          className={classes('tw-clip', !!(error || gaveUp || visit.excused || missing?.length) && 'tw-step-toned')}
          data-tw-tone={error ? 'bad' : 'warn'}
          title={outcome}
        >
          {outcome}
        </div>
      )}
      <div className="tw-clip tw-step-facts" title={facts.join(' · ')}>
        {timed && <Elapsed from={visit.startedAt + (visit.idleMs ?? 0)} to={visit.endedAt} />}
        {(timed ? ['', ...facts] : facts).join(' · ')}
      </div>
      {lanes && open && <progress className="tw-step-lanes" max={lanes.total} value={lanes.done + lanes.failed} />}
    </>
  )
}

function ProblemLine({ problem, step }: { problem: Problem; step: Step }): ReactNode {
  const Icon = problemIcon(problem)
  const field =
    !problem.within?.length &&
    problem.code === 'missing-field' &&
    fieldsOf(step).find(({ name }) => name === problem.field)
  const text = field ? `${say(field.label)} · ${t('blank')}` : problemText(problem)
  return (
    <div className="tw-row tw-step-toned" data-tw-tone={problem.severity === 'error' ? 'bad' : 'warn'} title={text}>
      <Icon size={12} />
      <span className="tw-clip">{text}</span>
    </div>
  )
}

export const Card = memo(function Card({ id, data }: NodeProps<CardNode>): ReactNode {
  useLanguage()
  const { bench, focusCanvas } = useEditor()
  const { step, isStart, problem, visit, edited, rehearsal } = data
  const summary = summaryOf(step).slice(0, CARD_CHARS)
  const faulty = problem?.severity === 'error'
  const openSteps = (event: MouseEvent) => {
    event.stopPropagation()
    focusCanvas()
    bench.open([...bench.level.path, id])
  }
  const openMenu = (event: MouseEvent) => {
    event.stopPropagation()
    if (!bench.view.getState().selected.includes(id)) bench.select([id])
    bench.show({ menu: { screen: below(event.currentTarget), step: id } })
  }
  return (
    <div
      className="tw-step"
      data-step={id}
      data-state={visit?.skipped ? 'skipped' : visit?.state}
      data-tw-tone={faulty ? 'bad' : visit && visitTone(visit)}
    >
      {isStart && (
        <span className="tw-step-start">
          <Flag size={10} />
          {t('start')}
        </span>
      )}
      {step.when && (
        <span className="tw-step-when" title={`${t('when')} ${step.when}`}>
          <Funnel size={10} />
          <span className="tw-clip">{step.when.slice(0, CARD_CHARS)}</span>
        </span>
      )}
      <Handle
        type="target"
        position={INLET.position}
        style={boxStyle(INLET)}
        className="tw-inlet"
        isConnectableStart={false}
      />
      <div className="tw-row tw-step-head">
        <KindTile kind={step.kind} />
        <strong className="tw-clip">{step.title || kindLabel(step.kind)}</strong>
        <span className="tw-clip tw-step-id">{id === step.kind && !step.title ? '' : id}</span>
        {visit?.skipped ? (
          <Badge>
            <SkipForward size={11} />
            {t('skipped')}
          </Badge>
        ) : (
          visit && <StatePill brief state={visit.state} failedItems={failedItemsOf(visit)} />
        )}
        <IconButton
          small
          icon={Ellipsis}
          label={t('stepMenu')}
          className="tw-step-menu nodrag"
          tabIndex={-1}
          onClick={openMenu}
        />
      </div>
      <div className="tw-step-body">
        {visit && !visit.skipped && !faulty && !edited ? (
          <VisitLines visit={visit} step={step} rehearsal={rehearsal} />
        ) : (
          <>
            <div className={classes(problem ? 'tw-clip' : 'tw-step-summary', !summary && 'tw-faint')}>
              {summary || say(KINDS[step.kind].hint)}
            </div>
            {problem && <ProblemLine problem={problem} step={step} />}
          </>
        )}
      </div>
      {holdsSteps(step) && (
        <IconButton
          small
          icon={ListTree}
          label={t('openSteps')}
          className="tw-step-open nodrag"
          tabIndex={-1}
          onClick={openSteps}
        />
      )}
      {outletsOf(step).map((box) => (
        <Outlet key={box.id} from={id} box={box} connected={listed(step[box.id]).length > 0} />
      ))}
    </div>
  )
})
