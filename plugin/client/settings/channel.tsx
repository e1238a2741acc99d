// The channel that hears of every run.
import type { ReactNode } from 'react'
import type { Notify, NotifyFormat } from '../../protocol.generated.ts'
import {
  EventSwitches,
  Field,
  NOTIFY_FORMATS,
  Select,
  say,
  TestButton,
  takesKey,
  UnsentNotices,
  useLive,
} from '../shared/index.ts'
import { check, Draft, Row, type Setting } from './form.tsx'
import { t } from './words.ts'

/** An older failure is shown only on its run's page. */
const WEEK_MS = 7 * 24 * 3_600_000

/** DSH takes strict JSON, which has no `undefined`. */
const withoutBlanks = (notify: Notify): Notify =>
  Object.fromEntries(Object.entries(notify).filter(([, value]) => value))

export function Channel({ setting: { name, value, save } }: { setting: Setting<Notify> }): ReactNode {
  const notices = useLive('notices.list', {}).value?.filter(({ createdAt }) => createdAt > Date.now() - WEEK_MS)
  async function change(fields: Notify): Promise<void> {
    // So that a real URL, pasted here, is never saved.
    await check({ notify: { ...value, ...fields } })
    await save((latest) => withoutBlanks({ ...latest, ...fields }))
  }
  const formats = Object.entries(NOTIFY_FORMATS).map(([format, label]) => ({
    value: format as NotifyFormat,
    label: say(label),
  }))
  return (
    <Row setting={{ name }} wide>
      {(run) => (
        <>
          <div className="tw-settings-channel">
            <Field label={t('channelUrl')}>
              <Draft
                mono
                placeholder="{secret.CHAT}"
                value={value.url ?? ''}
                run={run}
                onCommit={(text) => change({ url: text.trim() })}
              />
            </Field>
            <Field label={t('channelFormat')}>
              <Select
                value={value.format ?? 'json'}
                options={formats}
                onChange={(format) => run(() => change(takesKey(format) ? { format } : { format, secret: '' }))}
              />
            </Field>
            {takesKey(value.format) && (
              <Field label={t('channelKey')}>
                <Draft
                  mono
                  placeholder="{secret.CHAT_KEY}"
                  value={value.secret ?? ''}
                  run={run}
                  onCommit={(text) => change({ secret: text.trim() })}
                />
              </Field>
            )}
          </div>
          <Field group label={t('channelEvents')}>
            <EventSwitches value={value.on} onChange={(on) => run(() => change({ on }))} />
          </Field>
          <TestButton key={JSON.stringify(value)} notify={value} disabled={!value.url} />
          <UnsentNotices notices={notices} />
        </>
      )}
    </Row>
  )
}
