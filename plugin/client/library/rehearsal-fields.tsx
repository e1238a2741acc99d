import { Pin as PinIcon } from 'lucide-react'
import { useRef } from 'react'
import type { Flow, Pin, Rehearsal, Step } from '../../protocol.generated.ts'
import { FINISHED } from '../runs/facts.ts'
import {
  blankOutput,
  type Editing,
  Field,
  formatTime,
  Menu,
  RemoveButton,
  Select,
  stateLabel,
  useLive,
  ValueEditor,
  withoutKey,
} from '../shared/index.ts'
import { t } from './words.ts'

type Outcome = 'output' | 'error' | 'no'

const decides = (step: Step): boolean => ['branch', 'loop', 'checkpoint'].includes(step.kind)
function outcomesOf(step: Step): [Outcome, ...Outcome[]] {
  if (decides(step)) return ['no', 'error']
  return blankOutput(step) ? ['output', 'error'] : ['error']
}

function pinFor(outcome: Outcome, step: Step): Pin {
  if (outcome === 'output') return { output: blankOutput(step) }
  return outcome === 'no' ? { answer: false } : { error: t('pinnedFailure') }
}

export function RehearsalFields({ id, flow, value, onChange }: Editing<Rehearsal> & { id: string; flow?: Flow }) {
  const past = useLive('run.list', { flow: id, states: [...FINISHED, 'paused'] }).value ?? []
  const pins = value.pins ?? {}
  const steps = Object.entries(flow?.steps ?? {})
  const pin = (name: string, to: Pin): void => onChange({ ...value, pins: { ...pins, [name]: [to] } })
  /** By step: the output that was typed before another outcome was chosen. */
  const setAside = useRef(new Map<string, Pin>()).current

  function choose(name: string, step: Step, pinned: Pin, outcome: Outcome): void {
    if (pinned.output !== undefined) setAside.set(name, pinned)
    pin(name, (outcome === 'output' && setAside.get(name)) || pinFor(outcome, step))
  }

  return (
    <>
      <Field label={t('outputsFrom')} hint={t('rehearseHint')}>
        <Select
          options={[
            { value: '', label: t('stubs') },
            ...past
              .filter((run) => !run.dry)
              .map((run) => ({
                value: run.id,
                label: `${formatTime(run.createdAt)} · ${stateLabel(run.state)} · ${run.id}`,
              })),
          ]}
          value={value.fromRun ?? ''}
          onChange={(run) => onChange({ ...value, fromRun: run || undefined })}
        />
      </Field>
      {steps.map(([name, step]) => {
        const pinned = Object.hasOwn(pins, name) ? pins[name]?.[0] : undefined
        if (!pinned) return null
        const outcome = pinned.error ? 'error' : pinned.answer === false ? 'no' : 'output'
        return (
          <div key={name} className="tw-card tw-stack">
            <div className="tw-row">
              <strong className="tw-library-pinned tw-clip">{step.title || name}</strong>
              <Select<Outcome>
                aria-label={t('pinOutcome', { step: name })}
                options={outcomesOf(step).map((choice) => ({ value: choice, label: t(`pin.${choice}`) }))}
                value={outcome}
                onChange={(choice) => choose(name, step, pinned, choice)}
              />
              <RemoveButton onClick={() => onChange({ ...value, pins: withoutKey(pins, name) })} />
            </div>
            {outcome === 'output' && (
              <ValueEditor value={pinned.output ?? null} onChange={(output) => pin(name, { output })} />
            )}
          </div>
        )
      })}
      <div>
        <Menu
          label={t('pinStep')}
          icon={PinIcon}
          items={steps.map(([name, step]) => ({
            label: step.title ? `${step.title} (${name})` : name,
            disabled: Object.hasOwn(pins, name),
            onSelect: () => pin(name, pinFor(outcomesOf(step)[0], step)),
          }))}
        >
          {t('pinStep')}
        </Menu>
      </div>
    </>
  )
}
