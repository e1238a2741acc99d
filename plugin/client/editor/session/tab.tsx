import { ArrowUpRight } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Run } from '../../../protocol.generated.ts'
import {
  Elapsed,
  EngineBanner,
  formatUsage,
  IconButton,
  navigate,
  Part,
  QueryFault,
  Segmented,
  StatePill,
  Surface,
  tabView,
  useLive,
  useRun,
  useStore,
} from '../../shared/index.ts'
import { CSS } from '../editor.tsx'
import { t } from '../words.ts'
import { SessionEditor } from './session-editor.tsx'

function RunStatus({ run }: { run: Run }): ReactNode {
  return (
    <div className="tw-row tw-small tw-tab-run" data-run-state={run.state}>
      <span className="tw-clip">
        {run.finished}/{run.steps} · <Elapsed from={run.workingSince} plus={run.workedMs} />
        {run.usage.tokens > 0 && ` · ${formatUsage(run.usage)}`}
      </span>
      <span role="status" className="tw-row" style={{ flex: 'none' }}>
        <StatePill state={run.state} failedItems={run.failedItems} />
      </span>
      <IconButton small icon={ArrowUpRight} label={t('runDetails')} onClick={() => navigate.run(run.id)} />
    </div>
  )
}

/** Our tab in the right sidebar. */
export function SessionTab({ sessionId: session }: { sessionId: string }): ReactNode {
  const view = useStore(tabView)
  const { value: stored, error } = useLive('session.get', { session })
  const live = useRun(stored?.run)
  const views = (['flow', 'fleet'] as const).map((value) => ({ value, label: t(value) }))
  return (
    <Surface fill css={CSS} className="tw-tab">
      <div className="tw-row tw-tab-head">
        <Segmented label={t('view')} value={view} options={views} onChange={tabView.set} />
        {live.run && <RunStatus run={live.run} />}
      </div>
      <div className="tw-editor-notices tw-tab-notices">
        <EngineBanner />
        <QueryFault error={error} />
        <Part name="Notices" />
      </div>
      <div className="tw-tab-body">
        {view === 'fleet' ? (
          <Part name="Fleet" session={session} />
        ) : (
          stored && <SessionEditor key={session} stored={stored} live={live} />
        )}
      </div>
    </Surface>
  )
}
