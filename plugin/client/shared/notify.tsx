// A channel for notices, as the editor, the settings and a run's page show it.
import { call, said, toFault } from 'dsh-turnwise/client'
import { Send } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Fault, NoticeView, Notify, NotifyEvent, NotifyFormat } from '../../protocol.generated.ts'
import { Button } from './buttons.tsx'
import { formatTime } from './format.tsx'
import { Switch } from './inputs.tsx'
import { Notice } from './status.tsx'
import { type Pair, phrases, say } from './words.ts'

export const NOTIFY_FORMATS: Record<NotifyFormat, Pair> = {
  json: ['Plain JSON', '普通 JSON'],
  slack: ['Slack', 'Slack'],
  feishu: ['Feishu', '飞书'],
  dingtalk: ['DingTalk', '钉钉'],
  wecom: ['WeCom', '企业微信'],
  ntfy: ['ntfy', 'ntfy'],
}

const EVENTS: NotifyEvent[] = ['waiting', 'paused', 'failed', 'done']
const USUAL_EVENTS: NotifyEvent[] = ['waiting', 'paused', 'failed']

const t = phrases({
  waiting: ['Needs a person', '需要人工处理'],
  paused: ['Pauses', '暂停'],
  failed: ['Fails', '失败'],
  done: ['Is done', '完成'],
  test: ['Send a test', '发送测试通知'],
  taken: ['The channel has taken the test.', '通知渠道已收到测试通知。'],
  locked: ['Allow this flow its secrets first.', '请先允许此流程读取密钥。'],
  givenUp: ['A notice ({format}) of {time} could not be sent', '{time} 的通知（{format}）未能发出'],
  retrying: [
    'A notice ({format}) of {time} is not sent yet, and is kept',
    '{time} 的通知（{format}）尚未发出，已保留待重试',
  ],
})

export const takesKey = (format: unknown): boolean => format !== 'slack' && format !== 'wecom'

interface EventSwitchesProps {
  value: NotifyEvent[] | undefined
  /** `undefined` stands for the usual ones. */
  onChange(events: NotifyEvent[] | undefined): unknown
}

export function EventSwitches({ value, onChange }: EventSwitchesProps): ReactNode {
  const chosen = value?.length ? value : USUAL_EVENTS
  const change = (event: NotifyEvent, on: boolean): void => {
    const next = EVENTS.filter((other) => (other === event ? on : chosen.includes(other)))
    onChange(next.join() === USUAL_EVENTS.join() ? undefined : next)
  }
  return (
    <div className="tw-row tw-wrap tw-switches">
      {EVENTS.map((event) => (
        <Switch
          key={event}
          label={t(event)}
          checked={chosen.includes(event)}
          // An empty list means the usual ones, so the last cannot be turned off.
          disabled={chosen.length === 1 && chosen.includes(event)}
          onChange={(on) => change(event, on)}
        />
      ))}
    </div>
  )
}

interface TestButtonProps {
  notify: Notify
  disabled?: boolean
  /** Its flow may not read secrets. */
  locked?: boolean
}

export function TestButton({ notify, disabled, locked }: TestButtonProps): ReactNode {
  const [result, setResult] = useState<{ fault?: Fault }>()
  async function send(): Promise<void> {
    setResult(undefined)
    try {
      await call('notices.test', { notify })
      setResult({})
    } catch (error) {
      setResult({ fault: toFault(error) })
    }
  }
  return (
    <div className="tw-stack">
      <div className="tw-row">
        <Button small icon={Send} disabled={disabled || locked} onClick={send}>
          {t('test')}
        </Button>
        {locked && <span className="tw-field-note">{t('locked')}</span>}
      </div>
      {result && <Notice tone={result.fault ? 'bad' : 'ok'}>{result.fault ? said(result.fault) : t('taken')}</Notice>}
    </div>
  )
}

/** Says so if the newest of these notices to the flow's channel, or to that of the settings, has not got through. */
export function UnsentNotices({ notices = [] }: { notices: NoticeView[] | undefined }): ReactNode {
  const tried = notices.filter(({ state, error }) => state === 'sent' || (error && state !== 'outdated'))
  const newest = [false, true].map((general) => tried.find(({ fromSettings }) => fromSettings === general))
  return newest.map(
    (notice) =>
      notice?.error &&
      notice.about !== 'test' && (
        <Notice
          key={notice.id}
          tone="warn"
          title={t(notice.state === 'failed' ? 'givenUp' : 'retrying', {
            format: say(NOTIFY_FORMATS[notice.format]),
            time: formatTime(notice.createdAt),
          })}
        >
          {said(notice.error)}
        </Notice>
      ),
  )
}
