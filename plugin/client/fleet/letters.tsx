import { ArrowRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Letter, LetterState } from '../../protocol.generated.ts'
import {
  Badge,
  Button,
  Confirm,
  call,
  classes,
  common,
  formatTime,
  navigate,
  phrases,
  said,
  type Tone,
} from '../shared/index.ts'

const PAGE = 30

const t = phrases({
  waiting: ['Waiting messages', '等待送达的消息'],
  recent: ['Recent messages', '最近的消息'],
  flow: ['A flow', '流程'],
  drop: ['Drop', '丢弃'],
  dropAll: ['Drop all', '全部丢弃'],
  dropTitle: ['Drop the waiting message?|Drop {count} waiting messages?', '丢弃 {count} 条等待中的消息？'],
  dropBody: ['They will never be delivered.', '它们将不再送达。'],
  blocks: [
    'Later messages to {name} wait until this one is retried or dropped.',
    '重试或丢弃之前，发给 {name} 的后续消息都会等待。',
  ],
  'turn-blocked': [
    'DSH refused it. The session may be archived, or a hook may have rejected the message.',
    'DSH 拒绝了这条消息。会话可能已归档，或消息被钩子拦截。',
  ],
  'no-session': ['DSH cannot find or open that session.', 'DSH 找不到或无法打开该会话。'],
  tries: ['{count} failed try|{count} failed tries', '已失败 {count} 次'],
  nextTry: ['next at {time}', '{time} 再试'],
  run: ['Show run', '查看运行'],
  more: ['Show more ({count} left)', '显示更多（还有 {count} 条）'],
})

const stateLabel = phrases<LetterState>({
  pending: ['Pending', '待送达'],
  delivered: ['Delivered', '已送达'],
  dead: ['Undeliverable', '无法送达'],
  failed: ['Failed', '已失败'],
  dropped: ['Dropped', '已丢弃'],
})

const TONES: Record<LetterState, Tone> = {
  pending: 'accent',
  delivered: 'ok',
  dead: 'bad',
  failed: 'bad',
  dropped: 'neutral',
}

export const isWaiting = ({ state }: Letter): boolean => state === 'pending' || state === 'dead'

type Names = (session: string) => string

export const Route = ({ from, to }: { from: string; to: string }): ReactNode => (
  <span className="tw-grow tw-agents-names tw-agents-route">
    <span className="tw-clip">{from}</span>
    <ArrowRight size={12} className="tw-faint" />
    <span className="tw-clip">{to}</span>
  </span>
)

function LetterRow({ letter, nameOf }: { letter: Letter; nameOf: Names }): ReactNode {
  const { id, state, from, to, text, error, attempts, nextAt, run } = letter
  const [whole, setWhole] = useState(false)
  const trouble = state !== 'delivered' &&
    error && [
      error.code === 'turn-blocked' || error.code === 'no-session' ? t(error.code) : said(error),
      attempts > 1 && t('tries', { count: attempts }),
      state === 'pending' && nextAt && t('nextTry', { time: formatTime(nextAt) }),
    ]
  return (
    <li className="tw-agents-letter">
      <div className="tw-row">
        <Route from={from ? nameOf(from) : t('flow')} to={nameOf(to)} />
        <Badge tone={TONES[state]}>{stateLabel(state)}</Badge>
      </div>
      <button
        type="button"
        className={classes('tw-agents-text', !whole && 'tw-agents-text-folded')}
        aria-expanded={whole}
        onClick={() => setWhole(!whole)}
      >
        {whole ? text : text.slice(0, 600)}
      </button>
      {trouble && <p className="tw-field-note tw-field-error">{trouble.filter(Boolean).join(' · ')}</p>}
      {state === 'dead' && <p className="tw-field-note">{t('blocks', { name: nameOf(to) })}</p>}
      <div className="tw-row tw-small">
        <span className="tw-faint">{formatTime(letter.createdAt)}</span>
        {run && (
          <button type="button" className="tw-link" onClick={() => navigate.run(run)}>
            {t('run')}
          </button>
        )}
        <span className="tw-grow" />
        {state === 'dead' && (
          <Button small onClick={() => call('letter.retry', { id })}>
            {common('retry')}
          </Button>
        )}
        {isWaiting(letter) && (
          <Button small variant="ghost" onClick={() => call('letter.drop', { ids: [id] })}>
            {t('drop')}
          </Button>
        )}
      </div>
    </li>
  )
}

export const Section = (props: {
  title: string
  count: number
  action?: ReactNode
  children: ReactNode
}): ReactNode => (
  <section aria-label={props.title} className="tw-agents-section">
    <div className="tw-row tw-agents-heading">
      <h3>{props.title}</h3>
      <span className="tw-grow tw-faint">{props.count || ''}</span>
      {props.action}
    </div>
    {props.children}
  </section>
)

function Page({
  title,
  letters,
  nameOf,
  action,
}: {
  title: string
  letters: Letter[]
  nameOf: Names
  action?: ReactNode
}): ReactNode {
  const [shown, setShown] = useState(PAGE)
  if (letters.length === 0) return null
  return (
    <Section title={title} count={letters.length} action={action}>
      <ul className="tw-agents-list">
        {letters.slice(0, shown).map((letter) => (
          <LetterRow key={letter.id} letter={letter} nameOf={nameOf} />
        ))}
      </ul>
      {letters.length > shown && (
        <Button small variant="ghost" onClick={() => setShown(shown * 2)}>
          {t('more', { count: letters.length - shown })}
        </Button>
      )}
    </Section>
  )
}

/** The dead letters, the pending ones in their order, and then the rest, newest first. */
export function Letters({ letters, nameOf }: { letters: Letter[]; nameOf: Names }): ReactNode {
  // Only those that the person saw are dropped, whatever arrives while they decide.
  const [doomed, setDoomed] = useState<string[]>()
  const waiting = letters.filter(isWaiting).sort((a, b) => Number(b.state === 'dead') - Number(a.state === 'dead'))
  const dropAll = waiting.length > 1 && (
    <Button small variant="ghost" onClick={() => setDoomed(waiting.map(({ id }) => id))}>
      {t('dropAll')}
    </Button>
  )
  return (
    <>
      <Page title={t('waiting')} letters={waiting} nameOf={nameOf} action={dropAll} />
      <Page title={t('recent')} letters={letters.filter((letter) => !isWaiting(letter)).reverse()} nameOf={nameOf} />
      {doomed && (
        <Confirm
          danger
          title={t('dropTitle', { count: doomed.length })}
          action={t('dropAll')}
          onConfirm={() => call('letter.drop', { ids: doomed })}
          onClose={() => setDoomed(undefined)}
        >
          {t('dropBody')}
        </Confirm>
      )}
    </>
  )
}
