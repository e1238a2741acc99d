import { type ReactNode, useState } from 'react'
import { type Delivery, defaultSettings, type Settings, settingRanges } from '../../protocol.generated.ts'
import {
  Confirm,
  EngineBanner,
  formatCount,
  Notice,
  numberIn,
  Select,
  Spinner,
  Surface,
  Switch,
  service,
  useStore,
} from '../shared/index.ts'
import { Channel } from './channel.tsx'
import { type ConfigForm, Draft, Row, type Setting, settingOf } from './form.tsx'
import { Holidays, PeakHours } from './hours.tsx'
import { FallbackModels, Prices, RetryPatterns } from './lists.tsx'
import { Notices } from './notices.tsx'
import css from './settings.css'
import { label, t } from './words.ts'

/** The plugin's row in the profile. */
const ROW = 'turnwise'
const DELIVERIES: Delivery[] = ['queue', 'steer']

const Toggle = ({ setting }: { setting: Setting<boolean> }): ReactNode => (
  <Row setting={{ name: setting.name }}>
    {(run) => (
      <Switch
        label={label(setting.name)}
        checked={setting.value}
        onChange={(on) => run(() => setting.save(() => on))}
      />
    )}
  </Row>
)

function Whole({ setting }: { setting: Setting<number> }): ReactNode {
  // Times are kept in milliseconds and shown in seconds.
  const unit = setting.name.endsWith('Ms') ? 1000 : 1
  const [least, most] = settingRanges[setting.name as keyof typeof settingRanges]
  const commit = (text: string) => {
    const number = numberIn(text)
    const value = number * unit
    if (Number.isInteger(number) && value >= least && value <= most) return setting.save(() => value)
    throw new Error(t('whole', { min: least / unit, max: formatCount(most / unit) }))
  }
  return (
    <Row setting={setting}>
      {(run) => (
        <Draft
          className="tw-settings-number"
          inputMode="numeric"
          aria-label={label(setting.name)}
          value={String(setting.value / unit)}
          run={run}
          onCommit={commit}
        />
      )}
    </Row>
  )
}

/** Lowering it deletes runs, so it asks first. Declining leaves the number as it was. */
function History({ setting }: { setting: Setting<number> }): ReactNode {
  const [asking, setAsking] = useState<{ count: number; answer(agrees: boolean): void }>()
  async function ifAgreed(count: number, write: () => Promise<void>): Promise<void> {
    const agrees = count >= setting.value || (await new Promise<boolean>((answer) => setAsking({ count, answer })))
    setAsking(undefined)
    if (agrees) await write()
  }
  const { value, save, reset } = setting
  const careful: Setting<number> = {
    ...setting,
    save: (change) => ifAgreed(change(value), () => save(change)),
    reset: reset && (() => ifAgreed(defaultSettings.history, reset)),
  }
  return (
    <>
      <Whole setting={careful} />
      {asking && (
        <Confirm
          danger
          title={t('lowerTitle')}
          action={t('lower')}
          onConfirm={() => asking.answer(true)}
          onClose={() => asking.answer(false)}
        >
          {t('lowerBody', { count: asking.count })}
        </Confirm>
      )}
    </>
  )
}

const ContinueText = ({ setting }: { setting: Setting<string> }): ReactNode => (
  <Row setting={setting}>
    {(run) => (
      <Draft
        aria-label={label(setting.name)}
        placeholder={t('continueDefault')}
        value={setting.value}
        run={run}
        onCommit={(text) => setting.save(() => text.trim())}
      />
    )}
  </Row>
)

const DeliveryChoice = ({ setting }: { setting: Setting<Delivery> }): ReactNode => (
  <Row setting={{ name: setting.name }}>
    {(run) => (
      <Select
        aria-label={label(setting.name)}
        value={setting.value}
        options={DELIVERIES.map((value) => ({ value, label: t(value) }))}
        onChange={(value) => run(() => setting.save(() => value))}
      />
    )}
  </Row>
)

type Group = 'failedTurns' | 'flows' | 'notices' | 'agents' | 'costs'
type Editors = { [Name in keyof Settings]: [Group, (props: { setting: Setting<Settings[Name]> }) => ReactNode] }

/** In the order shown. A setting that the engine gains does not compile until it is here. */
const EDITORS: Editors = {
  autoContinue: ['failedTurns', Toggle],
  continueText: ['failedTurns', ContinueText],
  maxContinues: ['failedTurns', Whole],
  fallbackModels: ['failedTurns', FallbackModels],
  retryPatterns: ['failedTurns', RetryPatterns],
  pinOwnTurns: ['flows', Toggle],
  pipelineTools: ['flows', Toggle],
  maxRuns: ['flows', Whole],
  history: ['flows', History],
  notify: ['notices', Channel],
  maxDepth: ['agents', Whole],
  maxActiveSubagents: ['agents', Whole],
  delivery: ['agents', DeliveryChoice],
  readyTimeoutMs: ['agents', Whole],
  maxWaitMs: ['agents', Whole],
  maxLetters: ['agents', Whole],
  maxHops: ['agents', Whole],
  prices: ['costs', Prices],
  peakHours: ['costs', PeakHours],
  holidays: ['costs', Holidays],
}

const GROUPS = Map.groupBy(Object.keys(EDITORS) as (keyof Settings)[], (name) => EDITORS[name][0])

function editor<Name extends keyof Settings>(form: ConfigForm, all: Settings, name: Name): ReactNode {
  const [, Editor]: Editors[Name] = EDITORS[name]
  return <Editor key={name} setting={settingOf(form, all, name)} />
}

function Groups({ form }: { form: ConfigForm }): ReactNode {
  const { status, value, writable } = useStore(form)
  if (!value) return status === 'loading' ? <Spinner /> : <Notice tone="warn">{t('unavailable')}</Notice>
  return (
    <>
      {!writable && <Notice>{t('readOnly')}</Notice>}
      {[...GROUPS].map(([group, names]) => (
        <fieldset key={group} className="tw-settings-group" aria-label={t(group)} disabled={!writable}>
          <h3>{t(group)}</h3>
          {names.map((name) => editor(form, value, name))}
        </fieldset>
      ))}
    </>
  )
}

export function SettingsPage(): ReactNode {
  const form = service('configForms')?.get(ROW)
  return (
    <Surface css={css} className="tw-stack tw-settings">
      <EngineBanner />
      <Notices />
      {form && <Groups form={form} />}
    </Surface>
  )
}
