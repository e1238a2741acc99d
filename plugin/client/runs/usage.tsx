import { Coins } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Flow, Run, Usage, Visit } from '../../protocol.generated.ts'
import {
  Empty,
  formatCost,
  formatCount,
  formatDuration,
  formatTokens,
  say,
  stateTone,
  useLive,
} from '../shared/index.ts'
import { Gauge, Section, WorkedTime } from './bits.tsx'
import { SAVED, savings } from './cache.tsx'
import { stepName } from './facts.ts'
import { t } from './words.ts'

function Reading({
  label,
  limit,
  share,
  children,
}: {
  label: string
  limit?: string
  share?: number
  children: ReactNode
}) {
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        <strong>{children}</strong> {limit && <span className="tw-faint tw-small">{t('of', { limit })}</span>}
        {share !== undefined && (
          <Gauge share={share} label={label} tone={stateTone(share < 1 ? 'running' : 'paused')} />
        )}
      </dd>
    </div>
  )
}

const against = (spent: number, limit: number | undefined, format: (amount: number) => string) =>
  limit === undefined ? {} : { limit: format(limit), share: spent / limit }

/** What the runs of a batch have spent together, for each limit that they share. */
function BatchReadings({ id }: { id: string }): ReactNode {
  const batch = useLive('batch.get', { id }).value
  if (!batch) return null
  const { budget } = batch
  return (
    <>
      {budget.time !== undefined && (
        <Reading label={t('batchTime')} limit={budget.time}>
          {formatDuration(batch.workedMs)}
        </Reading>
      )}
      {budget.tokens !== undefined && (
        <Reading label={t('batchTokens')} {...against(batch.tokens, budget.tokens, formatTokens)}>
          {formatTokens(batch.tokens)}
        </Reading>
      )}
      {budget.cost !== undefined && (
        <Reading label={t('batchCost')} {...against(batch.cost, budget.cost, formatCost)}>
          {formatCost(batch.cost)}
        </Reading>
      )}
    </>
  )
}

/** How much of the input a provider read from its cache. */
function CachedInput({ usage }: { usage: Usage }): ReactNode {
  const models = Object.values(usage.models)
  const cached = models.reduce((sum, tokens) => sum + tokens.cached, 0)
  const input = models.reduce((sum, tokens) => sum + tokens.input, cached)
  return input > 0 && <Reading label={t('cachedInput')}>{`${Math.floor((cached * 100) / input)}%`}</Reading>
}

/** What the run has spent, against its budget. */
export function Meter({ run }: { run: Run }) {
  const { usage, budget } = run
  return (
    <dl className="tw-runs-meter">
      <Reading label={t('steps')} limit={String(run.steps)}>
        {run.finished}
      </Reading>
      <Reading label={t('time')} limit={budget.time}>
        <WorkedTime run={run} />
      </Reading>
      <Reading label={t('tokens')} {...against(usage.tokens, budget.tokens, formatTokens)}>
        {formatTokens(usage.tokens)}
      </Reading>
      <CachedInput usage={usage} />
      {(usage.cost ?? budget.cost) !== undefined && (
        <Reading label={t('cost')} {...against(usage.cost ?? 0, budget.cost, formatCost)}>
          {formatCost(usage.cost ?? 0)}
        </Reading>
      )}
      {run.saved && <Reading label={say(SAVED)}>{savings(run.saved)}</Reading>}
      {run.batch && <BatchReadings id={run.batch} />}
    </dl>
  )
}

interface StepUsage {
  visits: number
  tokens: number
  cost: number
}

function usageByStep(visits: Visit[]): [string, StepUsage][] {
  const steps = new Map<string, StepUsage>()
  for (const { step, usage } of visits) {
    if (!usage?.tokens) continue
    const sum = steps.get(step) ?? { visits: 0, tokens: 0, cost: 0 }
    steps.set(step, { visits: sum.visits + 1, tokens: sum.tokens + usage.tokens, cost: sum.cost + (usage.cost ?? 0) })
  }
  return [...steps].sort(([, a], [, b]) => b.tokens - a.tokens)
}

interface TableProps {
  title: string
  columns: string[]
  rows: { key: string; name: string; share: number; figures: string[] }[]
}

function Table({ title, columns, rows }: TableProps) {
  return (
    <Section title={title}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ key, name, share, figures }) => (
            <tr key={key}>
              <td>
                {name}
                <Gauge share={share} tone="accent" label={name} />
              </td>
              {columns.slice(1).map((column, index) => (
                <td key={column}>{figures[index]}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  )
}

export function UsageTables({ run: { usage }, flow, visits }: { run: Run; flow: Flow | undefined; visits: Visit[] }) {
  const steps = usageByStep(visits)
  if (!usage.tokens && !steps.length) return <Empty icon={Coins} title={t('noUsage')} />
  const priced = usage.cost !== undefined
  return (
    <div className="tw-runs-usage">
      <Table
        title={t('byModel')}
        columns={[t('model'), t('tokensIn'), t('tokensCached'), t('tokensOut')]}
        rows={Object.entries(usage.models).map(([name, { input, cached, output }]) => ({
          key: name,
          name,
          share: (input + cached + output) / usage.tokens,
          figures: [input, cached, output].map(formatCount),
        }))}
      />
      <Table
        title={t('byStep')}
        columns={[t('step'), t('visits'), t('tokens'), ...(priced ? [t('cost')] : [])]}
        rows={steps.map(([step, { visits, tokens, cost }]) => ({
          key: step,
          name: stepName(flow, step),
          share: tokens / usage.tokens,
          figures: [formatCount(visits), formatCount(tokens), formatCost(cost)],
        }))}
      />
      {!priced && <p className="tw-small tw-faint">{t('noPrices')}</p>}
    </div>
  )
}
