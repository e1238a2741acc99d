// Says which level the canvas shows and leads to the others. It also finds that level's part of the run.
import { ChevronLeft, ChevronRight } from 'lucide-react'
import { type ReactNode, useEffect, useMemo, useState } from 'react'
import { Button, IconButton, type LiveRun, NumberInput, StatePill, useLive, useRun } from '../shared/index.ts'
import { ENDINGS, type Ending, type Level, outwards } from './draft/levels.ts'
import { problemIcon } from './problems.tsx'
import { t } from './words.ts'
import { useDraft, useEditor } from './workbench.ts'

export const NO_RUN: LiveRun = { visits: [] }

function ItemPicker({ item, total, onPick }: { item: number; total: number; onPick(item: number): void }): ReactNode {
  const pick = (wanted = 0) => onPick(Math.min(Math.max(Math.round(wanted), 0), total - 1))
  return (
    <span className="tw-row tw-small tw-faint tw-trail-item">
      <IconButton small icon={ChevronLeft} label={t('previousItem')} disabled={!item} onClick={() => pick(item - 1)} />
      <NumberInput aria-label={t('item')} min={0} max={total - 1} step={1} value={item} onChange={pick} />
      <IconButton
        small
        icon={ChevronRight}
        label={t('nextItem')}
        disabled={item >= total - 1}
        onClick={() => pick(item + 1)}
      />
      {t('items', { count: total })}
    </span>
  )
}

interface CrumbProps {
  level: Level
  /** Those inside it that lead to the canvas's, from the outside in. */
  deeper: Level[]
  /** The run of the level around it. */
  around: LiveRun
  onRun(run: LiveRun): void
}

function Crumb({ level, deeper: [next, ...rest], around, onRun }: CrumbProps): ReactNode {
  const { bench, focusCanvas } = useEditor()
  const { path, holder, lone } = level
  const id = path.at(-1) ?? ''
  const [item, setItem] = useState(0)
  const { run } = around
  const visit = around.visits.findLast(({ step }) => step === id)
  const isEach = holder?.kind === 'each'
  const query = isEach && run && visit ? { id: run.id, visit: visit.id, offset: item, limit: 1 } : null
  const lane = useLive('visit.lanes', query).value?.[0]
  const own = isEach ? lane : visit
  const subRun = useRun(lone ? undefined : own?.subRun)
  const live = useMemo(
    () => (lone ? { run, visits: own ? [{ ...own, step: lone }] : [] } : subRun),
    [lone, run, own, subRun],
  )
  useEffect(() => {
    if (!next) onRun(live)
  }, [next, live, onRun])
  const name = holder ? holder.title || id : t(id as Ending)
  const open = () => {
    focusCanvas()
    bench.open(path)
  }
  return (
    <>
      <ChevronRight size={13} className="tw-faint" />
      {next ? (
        <Button small variant="ghost" onClick={open}>
          {name}
        </Button>
      ) : (
        <strong className="tw-clip" aria-current="page">
          {name}
        </strong>
      )}
      {isEach && !!visit?.lanes?.total && <ItemPicker item={item} total={visit.lanes.total} onPick={setItem} />}
      {next && <Crumb key={next.path.at(-1)} level={next} deeper={rest} around={live} onRun={onRun} />}
    </>
  )
}

function EndingButton({ ending, live }: { ending: Ending; live: LiveRun }): ReactNode {
  const { bench } = useEditor()
  const problem = useDraft(({ problems }) => problems.find(({ within, step }) => (within?.[0] ?? step) === ending))
  const visit = live.visits.findLast((one) => one.ending === ending && !one.superseded)
  return (
    <Button small icon={problem && problemIcon(problem)} onClick={() => bench.open([ending])}>
      {t(ending)}
      {visit && <StatePill state={visit.state} />}
    </Button>
  )
}

export function Trail({ level, live, onRun }: { level: Level; live: LiveRun; onRun(run: LiveRun): void }): ReactNode {
  const { bench, focusCanvas } = useEditor()
  const [, first, ...deeper] = outwards(level).reverse()
  const endings = ENDINGS.filter((ending) => level.flow[ending])
  if (!first && !endings.length) return null
  const toTop = () => {
    focusCanvas()
    bench.open([])
  }
  return (
    <nav className="tw-row tw-wrap tw-trail" aria-label={t('levels')}>
      {first ? (
        <>
          <Button small variant="ghost" onClick={toTop}>
            {t('wholeFlow')}
          </Button>
          <Crumb key={first.path[0]} level={first} deeper={deeper} around={live} onRun={onRun} />
        </>
      ) : (
        <>
          <span className="tw-small tw-faint tw-trail-note">{t('atTheEnd')}</span>
          {endings.map((ending) => (
            <EndingButton key={ending} ending={ending} live={live} />
          ))}
        </>
      )}
    </nav>
  )
}
