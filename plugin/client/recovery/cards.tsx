import { ChevronRight, CircleAlert, Timer, X } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import type { FailedTurn, FailedTurns, Fault } from '../../protocol.generated.ts'
import { useSessionRows } from '../fleet/sessions.tsx'
import {
  Button,
  Corner,
  call,
  common,
  FaultNotice,
  IconButton,
  navigate,
  phrases,
  said,
  toFault,
  useNow,
} from '../shared/index.ts'
import css from './cards.css'

const t = phrases({
  halted: ['A turn failed', '对话因出错中断'],
  waiting: ['A turn failed and will be continued', '对话中断，将自动继续'],
  untitled: ['Untitled session', '未命名会话'],
  countdown: ['Continuing in {time}.', '将在 {time} 后继续。'],
  limited: [
    'The provider’s rate limit was reached. Continuing in {time}.',
    '已达到服务商的速率限制，将在 {time} 后继续。',
  ],
  continuing: ['Continuing…', '正在继续…'],
  sends: ['Continuing sends “{text}”.', '继续时将发送“{text}”。'],
  sendsTo: ['Continuing sends “{text}” to {model}.', '继续时将向 {model} 发送“{text}”。'],
  confirm: ['Confirm and continue', '确认并继续'],
  now: ['Continue now', '立即继续'],
  later: ['Later', '稍后'],
  callOff: ['Don’t continue', '不再继续'],
  next: ['Next failed session', '下一个中断的会话'],
  off: ['Automatic continuing is off.', '自动继续已关闭。'],
  badKey: [
    'The provider refused the API key, so trying again would not help. Fix the key first.',
    '服务商拒绝了 API 密钥，重试没有用。请先更正密钥。',
  ],
  noBalance: ['The account’s balance or quota is used up. Top it up first.', '账户余额或配额已用完，请先充值。'],
  invalidRequest: [
    'The provider called the request invalid, so it was not tried again. If this error passes by itself, add a retry pattern in Turnwise’s settings.',
    '服务商认为请求无效，因此没有重试。如果这个错误只是暂时的，可在 Turnwise 设置中添加重试规则。',
  ],
  local: ['Trying again would not help until its cause is mended.', '在解决其原因之前，重试没有用。'],
  contextFull: ['The context is full, and compacting it did not help.', '上下文已满，压缩后仍然不够。'],
  usedUp: [
    'It was continued once and failed again.|It was continued {count} times in a row and failed each time.',
    '已连续自动继续 {count} 次，仍然失败。',
  ],
})

function clock(ms: number): string {
  const seconds = Math.ceil(ms / 1000)
  const two = (part: number) => String(Math.floor(part) % 60).padStart(2, '0')
  return seconds < 3600
    ? `${Math.floor(seconds / 60)}:${two(seconds)}`
    : `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`
}

/** A long message must leave room for the name of the model after it. */
const excerpt = (text: string): string => (text.length > 40 ? `${text.slice(0, 40)}…` : text)

function Countdown({ turn: { continueAt = 0, error } }: { turn: FailedTurn }): ReactNode {
  const left = continueAt - useNow(true)
  const words = /rate.limit/i.test(error.code) ? 'limited' : 'countdown'
  return <span role="timer">{left > 0 ? t(words, { time: clock(left) }) : t('continuing')}</span>
}

/** Escape that nothing else wanted: not one that closes a menu or a dialog, or ends the composing of a word. */
function useEscape(onEscape: (() => void) | undefined): void {
  useEffect(() => {
    if (!onEscape) return
    let taken = false
    const look = () => {
      const layers = document.querySelectorAll('dialog[open], [role="dialog"], [role="menu"], [role="listbox"]')
      taken = [...layers].some((layer) => layer.checkVisibility())
    }
    const press = (event: KeyboardEvent) => {
      if (event.key === 'Escape' && !taken && !event.repeat && !event.isComposing) onEscape()
    }
    window.addEventListener('keydown', look, true)
    window.addEventListener('keydown', press)
    return () => {
      window.removeEventListener('keydown', look, true)
      window.removeEventListener('keydown', press)
    }
  }, [onEscape])
}

function Card({ turn, text, pager }: { turn: FailedTurn; text: string; pager: ReactNode }): ReactNode {
  const { session, seq, halted, error, fallback } = turn
  // A new session gets its title a moment after its first turn begins.
  const sessionTitle = useSessionRows()[session]?.displayTitle ?? turn.title
  const [fault, setFault] = useState<Fault>()
  const act = (method: 'recovery.confirm' | 'recovery.dismiss') =>
    call(method, { session, seq }).then(
      () => setFault(undefined),
      (refusal) => setFault(toFault(refusal)),
    )
  const dismiss = () => act('recovery.dismiss')
  // A stray key must not call off a countdown, and so strand the session.
  useEscape(halted && dismiss)
  const title = t(halted ? 'halted' : 'waiting')
  return (
    <div role="status" aria-label={title} className="tw-corner-card tw-recovery" data-tw-tone={halted ? 'bad' : 'warn'}>
      <div className="tw-row tw-recovery-head">
        {halted ? <CircleAlert size={16} /> : <Timer size={16} />}
        <h3 className="tw-grow">{title}</h3>
        {halted ? <IconButton icon={X} label={common('close')} onClick={dismiss} /> : <span style={{ height: 28 }} />}
      </div>
      <button type="button" className="tw-link tw-clip tw-recovery-session" onClick={() => navigate.session(session)}>
        {sessionTitle || t('untitled')}
      </button>
      <div className="tw-recovery-error tw-mono">
        <p>{`${error.code}: ${said(error)}`}</p>
      </div>
      <p>{halted ? t(halted, { count: turn.tries }) : <Countdown turn={turn} />}</p>
      <p className="tw-small tw-faint">
        {t(fallback ? 'sendsTo' : 'sends', { text: excerpt(text), model: fallback ?? '' })}
      </p>
      {fault && <FaultNotice fault={fault} />}
      <div className="tw-row tw-wrap tw-recovery-actions">
        {pager}
        <Button small onClick={dismiss}>
          {t(halted ? 'later' : 'callOff')}
        </Button>
        <Button small variant="primary" onClick={() => act('recovery.confirm')}>
          {t(halted ? 'confirm' : 'now')}
        </Button>
      </div>
    </div>
  )
}

/** One failure at a time, the oldest first. */
export function FailedTurnCards({ turns, text }: FailedTurns): ReactNode {
  const [chosen, choose] = useState<string>()
  const at = Math.max(
    0,
    turns.findIndex(({ session }) => session === chosen),
  )
  const turn = turns[at]
  const pager = turns.length > 1 && (
    <div className="tw-row tw-grow tw-small tw-faint" style={{ gap: 0, whiteSpace: 'nowrap' }}>
      {at + 1} / {turns.length}
      <IconButton icon={ChevronRight} label={t('next')} onClick={() => choose(turns[at + 1]?.session)} />
    </div>
  )
  return (
    <Corner css={css}>
      {turn && <Card key={`${turn.session} ${turn.seq}`} turn={turn} text={text} pager={pager} />}
    </Corner>
  )
}
