import { useState } from 'react'
import { millisOf, NumberInput, type Pair, Select, TIME_UNITS } from '../../shared/index.ts'
import { t } from '../words.ts'
import { asText, optionsOf, whole } from './controls.tsx'
import type { Control } from './fields.tsx'

const UNIT_NAMES: Record<keyof typeof TIME_UNITS, Pair> = {
  ms: ['ms', '毫秒'],
  s: ['sec', '秒'],
  m: ['min', '分钟'],
  h: ['hours', '小时'],
  d: ['days', '天'],
}

/** A number and a unit, so that no keystroke makes a time that the engine cannot read. */
export const duration: Control = {
  View({ value, onChange }) {
    const millis = millisOf(asText(value))
    const units = Object.keys(TIME_UNITS) as (keyof typeof TIME_UNITS)[]
    const [unit, setUnit] = useState(
      () => (millis ? units.findLast((fits) => millis % TIME_UNITS[fits] === 0) : undefined) ?? 's',
    )
    const number = millis && millis / TIME_UNITS[unit]
    const set = (next: number | undefined, of: typeof unit) =>
      onChange(next === undefined ? undefined : `${whole(next * TIME_UNITS[of], 1e14)}ms`)
    const changeUnit = (next: string) => {
      setUnit(next as typeof unit)
      if (number) set(number, next as typeof unit)
    }
    return (
      <div className="tw-entry">
        <NumberInput className="tw-entry-value" min={0} value={number} onChange={(next) => set(next, unit)} />
        <Select
          aria-label={t('unit')}
          style={{ width: 76 }}
          value={unit}
          options={optionsOf(UNIT_NAMES)}
          onChange={changeUnit}
        />
      </div>
    )
  },
}
