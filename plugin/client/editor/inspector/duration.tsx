// biome-ignore-all lint/correctness/noComponentHookFactories: it is made once, when the tables of fields load
import { useState } from 'react'
import { NumberInput, type Pair, Select } from '../../shared/index.ts'
import { t } from '../words.ts'
import { asText, optionsOf, whole } from './controls.tsx'
import type { Control } from './fields.tsx'

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
/** As the engine prints a length of time. */
const PRINTED_UNITS: Record<string, number | undefined> = {
  ...UNITS,
  day: UNITS.d,
  month: 2_630_016_000,
  year: 31_557_600_000,
}
const UNIT_NAMES: Record<keyof typeof UNITS, Pair> = {
  ms: ['ms', '毫秒'],
  s: ['sec', '秒'],
  m: ['min', '分钟'],
  h: ['hours', '小时'],
  d: ['days', '天'],
}

function millisOf(span: string): number | undefined {
  const parts = [...span.matchAll(/(\d+)(ms|month|day|year|[smhd])/g)]
  return parts.length
    ? parts.reduce((sum, [, number, unit = '']) => sum + Number(number) * (PRINTED_UNITS[unit] ?? 0), 0)
    : undefined
}

/** A number and a unit, so that no keystroke makes a time that the engine cannot read. */
export const duration = (placeholder?: string): Control => ({
  View({ value, onChange }) {
    const millis = millisOf(asText(value))
    const units = Object.keys(UNITS) as (keyof typeof UNITS)[]
    const [unit, setUnit] = useState(
      () => (millis ? units.findLast((fits) => millis % UNITS[fits] === 0) : undefined) ?? 's',
    )
    const number = millis && millis / UNITS[unit]
    const set = (next: number | undefined, of: typeof unit) =>
      onChange(next === undefined ? undefined : `${whole(next * UNITS[of], 1e14)}ms`)
    const changeUnit = (next: string) => {
      setUnit(next as typeof unit)
      if (number) set(number, next as typeof unit)
    }
    return (
      <div className="tw-entry">
        <NumberInput
          className="tw-entry-value"
          min={0}
          placeholder={unit === 's' ? placeholder : undefined}
          value={number}
          onChange={(next) => set(next, unit)}
        />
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
})
