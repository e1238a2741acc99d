import { X } from 'lucide-react'
import { useState } from 'react'
import type { Run } from '../../protocol.generated.ts'
import { Button, call, formatUsage, IconButton, navigate, StatePill, Surface, said } from '../shared/index.ts'
import { DockAttention } from './attention.tsx'
import { Progress } from './bits.tsx'
import { flowName, isOver } from './facts.ts'
import { needsPerson } from './needs.ts'
import { RunControls } from './run-actions.tsx'
import { css } from './style.ts'
import { t } from './words.ts'

const FOLDED_ROWS = 3

const hide = (runs: Run[]): Promise<unknown> => call('run.hide', { ids: runs.map((run) => run.id) })

export function Dock({ runs }: { runs: Run[] }) {
  const [unfolded, setUnfolded] = useState(false)
  const shown = runs.filter((run, index) => unfolded || index < FOLDED_ROWS || needsPerson(run))
  const finished = runs.filter(isOver)
  const foldable = unfolded ? runs.length > FOLDED_ROWS : shown.length < runs.length
  return (
    <Surface css={css} className="tw-runs-dock">
      <ul aria-label={t('dock')}>
        {shown.map((run) => (
          <DockRow key={run.id} run={run} />
        ))}
      </ul>
      {(foldable || finished.length > 1) && (
        <footer className="tw-row">
          {foldable && (
            <Button small variant="ghost" onClick={() => setUnfolded(!unfolded)}>
              {unfolded ? t('showFewer') : t('showAll', { count: runs.length - shown.length })}
            </Button>
          )}
          <span className="tw-grow" />
          {finished.length > 0 && (
            <Button small variant="ghost" onClick={() => hide(finished)}>
              {t('hideFinished')}
            </Button>
          )}
        </footer>
      )}
    </Surface>
  )
}

function DockRow({ run }: { run: Run }) {
  return (
    <li>
      <div className="tw-row">
        <StatePill state={run.state} failedItems={run.failedItems} />
        <button
          type="button"
          className="tw-runs-dock-link"
          title={`${t('details')} · ${run.id}`}
          onClick={() => navigate.run(run.id)}
        >
          <span className="tw-clip">{flowName(run)}</span>
          <span className="tw-mono tw-faint tw-small tw-clip tw-runs-id">{run.id}</span>
        </button>
        {run.dry && <span className="tw-small tw-faint">{t('rehearsal')}</span>}
        {run.usage.tokens > 0 && <span className="tw-small tw-faint tw-runs-roomy">{formatUsage(run.usage)}</span>}
        <Progress run={run} />
        <RunControls run={run} compact />
        {isOver(run) && <IconButton icon={X} label={t('hide')} onClick={() => hide([run])} />}
      </div>
      {run.reason && (
        <p className="tw-small tw-soft tw-clip" title={said(run.reason)}>
          {said(run.reason)}
        </p>
      )}
      {run.jobs?.trouble && <p className="tw-small tw-soft tw-clip">{said(run.jobs.trouble)}</p>}
      <DockAttention run={run} />
    </li>
  )
}
