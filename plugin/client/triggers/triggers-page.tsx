import { AlarmClock, ChevronRight, Copy } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { EntryView, TriggerView } from '../../protocol.generated.ts'
import { wordsOf } from '../library/shipped.ts'
import { Facts, Section } from '../runs/bits.tsx'
import {
  attempt,
  Badge,
  Button,
  call,
  copyText,
  Empty,
  FaultNotice,
  formatTime,
  IconButton,
  Notice,
  navigate,
  QueryFault,
  Switch,
  useLive,
} from '../shared/index.ts'
import { ArmDialog } from './arm-dialog.tsx'
import { budgetText, formatDue, NextTimes, policyText, summaryOf } from './facts.tsx'
import { FireButton } from './fire.tsx'
import { Firings, Outcome } from './firings.tsx'
import { t } from './words.ts'

const PAGE = 50
/** Each open card is a live query, so only so many open by themselves. */
const OPEN_AT_FIRST = 3
const FIRINGS_AT_FIRST = 6
const MOST_FIRINGS = 100
const ORDER = ['paused', 'on', 'off']

/** The trigger `id` comes first, then those that need a person. */
export function TriggersPage({ id }: { id?: string }): ReactNode {
  const { value, error } = useLive('trigger.list', {})
  const [shown, setShown] = useState(PAGE)
  const [first] = useState(id)
  if (value?.triggers.length === 0) return <Empty icon={AlarmClock} title={t('none')} hint={t('noneHint')} />
  const rank = (trigger: TriggerView): number => (trigger.id === first ? -1 : ORDER.indexOf(trigger.state))
  const triggers = value?.triggers.toSorted((one, other) => rank(one) - rank(other)) ?? []
  return (
    <div className="tw-runs-list tw-triggers-list">
      <QueryFault error={error} />
      {triggers.slice(0, shown).map((trigger, place) => (
        <Card
          key={trigger.id}
          trigger={trigger}
          listening={value?.listening ?? []}
          startsOpen={place < OPEN_AT_FIRST}
        />
      ))}
      {triggers.length > shown && (
        <Button onClick={() => setShown(shown + PAGE)}>
          {t('more', { count: Math.min(PAGE, triggers.length - shown) })}
        </Button>
      )}
    </div>
  )
}

interface CardProps {
  trigger: TriggerView
  /** Where webhooks are taken. */
  listening: string[]
}

function Card({ trigger, listening, startsOpen }: CardProps & { startsOpen: boolean }): ReactNode {
  const { id, state, last, cwd } = trigger
  const [isOpen, setOpen] = useState(startsOpen)
  const [toEnable, setToEnable] = useState<EntryView>()
  const name = wordsOf({ ...trigger.flow, id }).name || id
  const [next] = trigger.next
  const ask = async (): Promise<void> => setToEnable(await call('library.get', { id, cwd }))
  return (
    <section className="tw-card tw-triggers-card" aria-label={name}>
      <header className="tw-row tw-wrap">
        <IconButton
          icon={ChevronRight}
          label={t('details')}
          className="tw-triggers-fold"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        />
        <div className="tw-triggers-name">
          <button type="button" className="tw-link" onClick={() => navigate.flow(id)}>
            {name}
          </button>
          <div className="tw-small tw-faint">
            {summaryOf(trigger.on, trigger.schedule)}
            {!isOpen && next && ` · ${t('nextAt', { time: formatDue(next) })}`}
          </div>
        </div>
        {state === 'paused' && <Badge tone="bad">{t('state.paused')}</Badge>}
        {!isOpen && last && <Outcome firing={last} />}
        {state === 'on' && <FireButton trigger={trigger} name={name} />}
        <Switch
          label={t(state === 'off' ? 'state.off' : 'state.on')}
          checked={state !== 'off'}
          onChange={(wanted) => attempt<unknown>(wanted ? ask() : call('trigger.disable', { id }))}
        />
      </header>
      {state === 'paused' && trigger.reason && (
        <FaultNotice
          fault={trigger.reason}
          actions={
            <Button small onClick={ask}>
              {t('enableAgain')}
            </Button>
          }
        />
      )}
      {isOpen && <Details trigger={trigger} listening={listening} />}
      {toEnable && <ArmDialog view={toEnable} before={trigger} onClose={() => setToEnable(undefined)} />}
    </section>
  )
}

function Details({ trigger, listening }: CardProps): ReactNode {
  const { id, on, next, flow } = trigger
  const [limit, setLimit] = useState(FIRINGS_AT_FIRST)
  // One more is asked for, to know whether there are more.
  const { value, error } = useLive('trigger.get', { id, limit: limit + 1 })
  const inputs = JSON.stringify(trigger.inputs)
  const fixed = t('copyOf', { time: formatTime(trigger.armedAt) })
  const hasMore = limit < MOST_FIRINGS && (value?.firings.length ?? 0) > limit
  return (
    <>
      <QueryFault error={error} />
      {value?.outdated && (
        <Notice
          tone="warn"
          title={t('changedOrGone')}
          actions={
            <Button small onClick={() => navigate.flow(id)}>
              {t('review')}
            </Button>
          }
        />
      )}
      <div className="tw-triggers-details">
        <Facts
          rows={[
            [t('next'), next.length > 0 && <NextTimes key="next" times={next} timezone={on.timezone} />],
            [t('kind.webhook'), on.webhook && <Hook key="hook" trigger={trigger} listening={listening} />],
            [t('folder'), trigger.cwd],
            [t('policy'), policyText(trigger.policy)],
            [t('budget'), budgetText(trigger.budget)],
            [t('inputs'), inputs !== '{}' && inputs],
            [t('version'), flow.version ? `v${flow.version} · ${fixed}` : fixed],
          ]}
        />
        <Section
          title={t('firings')}
          aside={
            hasMore && (
              <button type="button" className="tw-link tw-small" onClick={() => setLimit(MOST_FIRINGS)}>
                {t('allFirings')}
              </button>
            )
          }
        >
          {value && <Firings firings={value.firings.slice(0, limit)} />}
        </Section>
      </div>
    </>
  )
}

function Hook({ trigger: { id, on }, listening }: CardProps): ReactNode {
  const addresses = listening.map((origin) => `${origin}/hooks/${encodeURIComponent(id)}`)
  return (
    <>
      {addresses.map((address) => (
        <div key={address} className="tw-row">
          <span className="tw-mono">POST {address}</span>
          <IconButton small icon={Copy} label={t('copyAddress')} onClick={() => copyText(address)} />
        </div>
      ))}
      {addresses.length === 0 && <div className="tw-triggers-warning">{t('notListening')}</div>}
      <div className="tw-faint">{t('secretIs', { name: `TURNWISE_SECRET_${on.webhook?.secret}` })}</div>
    </>
  )
}
